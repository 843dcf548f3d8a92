"""The weights at each epoch, thinned evenly so that a long or wide run stays small."""

import numpy as np

MAX_POINTS = 1000
MAX_NUMBERS = 500_000
MIN_POINTS = 20


class Track:
    def __init__(self, start: np.ndarray) -> None:
        self.epochs, self.points = [0], [start]
        self._stride = 1
        self._capacity = min(max(MAX_NUMBERS // len(start), MIN_POINTS), MAX_POINTS)

    def add(self, epoch: int, point: np.ndarray) -> None:
        """The latest point is always kept, and the others if their epoch is a multiple of the stride."""
        if self.epochs[-1] % self._stride:
            del self.epochs[-1], self.points[-1]
        if len(self.epochs) >= self._capacity:
            self.epochs, self.points = self.epochs[::2], self.points[::2]
            self._stride *= 2
        self.epochs.append(epoch)
        self.points.append(point)
