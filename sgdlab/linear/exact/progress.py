"""Progress reports from work that several threads share."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from threading import Lock

from sgdlab.training.history import Callback, Progress

# Told each further share of a piece of work. Raises CancelledError once the work is to stop.
Advance = Callable[[float], None]


class Tracker:
    def __init__(self, callback: Callback | None) -> None:
        self._callback = callback
        self._lock = Lock()
        self._done, self._stopped = 0.0, False

    def stage(self, name: str, weight: float) -> Advance:
        """For a piece of work that is `weight` of the whole."""

        def advance(share: float) -> None:
            if self._callback is None:
                return
            with self._lock:
                self._done = min(self._done + share * weight, 1.0)
                self._stopped = self._stopped or bool(self._callback(Progress(self._done, name)))
            if self._stopped:
                raise CancelledError

        return advance
