"""A process's peak memory."""

import threading
from contextlib import suppress

import psutil

MB = 2**20


class PeakMemory:
    """Samples every 5 ms while it is entered."""

    def __init__(self, process: psutil.Process) -> None:
        self.megabytes = 0.0
        self._process, self._done = process, threading.Event()
        self._thread = threading.Thread(target=self._sample)

    def __enter__(self) -> "PeakMemory":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _sample(self) -> None:
        with suppress(psutil.Error):
            while not self._done.wait(0.005):
                self.megabytes = max(self.megabytes, self._process.memory_info().rss / MB)
