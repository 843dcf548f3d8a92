"""Background work. All visitors share two bounded queues, so that long training holds up no quick fit."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Generic, TypeVar

from sgdlab.app import warm_up
from sgdlab.errors import InputError
from sgdlab.limits import hand_back
from sgdlab.training.history import Callback, Progress

Result = TypeVar("Result")
MOST_WAITING = 40


class Queue:
    def __init__(self, workers: int) -> None:
        self._pool = ThreadPoolExecutor(workers, thread_name_prefix="sgdlab")
        self._lock = threading.Lock()
        self._waiting: list[Job] = []

    def add(self, job: "Job") -> bool:
        with self._lock:
            if len(self._waiting) >= MOST_WAITING:
                return False
            self._waiting.append(job)
        self._pool.submit(self._run_next)
        return True

    def withdraw(self, job: "Job") -> bool:
        with self._lock:
            if job not in self._waiting:
                return False
            self._waiting.remove(job)
            return True

    def place(self, job: "Job") -> int | None:
        """1 for the next job to start; None for one that is not waiting."""
        with self._lock:
            return self._waiting.index(job) + 1 if job in self._waiting else None

    def _run_next(self) -> None:
        with self._lock:
            job = self._waiting.pop(0) if self._waiting else None
        if job is not None:
            job.run()
            hand_back()


_WORKERS = max(1, min(4, (os.cpu_count() or 2) // 2))
QUICK, LONG = Queue(_WORKERS), Queue(_WORKERS)


class Job(Generic[Result]):
    """`work` takes a progress callback and must make no Streamlit call."""

    def __init__(self, work: Callable[[Callback], Result], queue: Queue = QUICK) -> None:
        self.result: Result | None = None
        self.error: Exception | None = None
        self.progress = Progress(0, "Starting")
        self._work, self._queue = work, queue
        self._started = False
        self._stop, self._done = threading.Event(), threading.Event()

    @property
    def running(self) -> bool:
        """True while it waits its turn, too."""
        return self._started and not self._done.is_set()

    @property
    def is_far_off(self) -> bool:
        """Other jobs are waiting ahead of it."""
        return (self._queue.place(self) or 0) > 1

    @property
    def status(self) -> str:
        if self._stop.is_set():
            return "Stopping"
        place = self._queue.place(self)
        return (
            self.progress.stage if place is None else f"Waiting for a free core: number {place} in the queue"
        )

    def start(self) -> "Job[Result]":
        """Does nothing the second time."""
        if not self._started:
            self.restart()
        return self

    def restart(self) -> None:
        if self.running:
            return
        self._started, self.error, self.progress = True, None, Progress(0, "Starting")
        self._stop.clear()
        self._done.clear()
        if not self._queue.add(self):
            self._finish(InputError("The server is busy with other people's work. Try again in a minute."))

    def stop(self) -> None:
        self._stop.set()
        if self._queue.withdraw(self):
            self._finish(CancelledError())

    def wait(self, seconds: float) -> bool:
        return self._done.wait(seconds)

    def run(self) -> None:
        try:
            self.progress = Progress(0, "Starting (the first run compiles the trainer)")
            warm_up.import_trainers()
            self.result = self._work(self._report)
        except MemoryError:
            self._finish(InputError("The server ran out of memory. Use fewer rows or columns."))
        except Exception as error:  # the page that waits for this job shows it
            self._finish(error)
        else:
            self._finish(None)

    def _report(self, progress: Progress) -> bool:
        self.progress = progress
        return self._stop.is_set() or not threading.main_thread().is_alive()

    def _finish(self, error: Exception | None) -> None:
        self.error = error
        self._done.set()
