import threading
import weakref
from concurrent.futures import CancelledError

from sgdlab.app import jobs
from sgdlab.app.jobs import Job, Queue
from sgdlab.app.memory import Upload
from sgdlab.app.workspace import Workspace
from sgdlab.training.history import Progress


def until_stopped(started):
    def work(callback):
        started.set()
        while not callback(Progress(0.5, "Spinning")):
            pass
        return "best so far"

    return work


def test_the_queue_is_bounded_shows_its_state_and_keeps_its_order(monkeypatch):
    monkeypatch.setattr(jobs, "MOST_WAITING", 3)
    queue, started, order = Queue(1), threading.Event(), []
    first = Job(until_stopped(started), queue).start()
    assert started.wait(60)
    waiting = [Job(lambda _, i=i: order.append(i), queue).start() for i in range(4)]
    assert "number 3 in the queue" in waiting[2].status
    assert "busy" in str(waiting[3].error)

    waiting[1].stop()
    assert isinstance(waiting[1].error, CancelledError)
    assert "number 2 in the queue" in waiting[2].status
    first.stop()
    assert waiting[2].wait(60)
    assert (first.result, order) == ("best so far", [0, 2])


def test_a_failure_ends_only_its_own_job():
    queue = Queue(1)
    failing, next_one = Job(lambda _: bytearray(2**60), queue).start(), Job(lambda _: 1, queue).start()
    assert next_one.wait(60)
    assert ("ran out of memory" in str(failing.error), next_one.result) == (True, 1)


def test_closing_a_workspace_stops_its_work_and_frees_its_data(houses):
    workspace, started = Workspace(), threading.Event()
    workspace.use_upload(Upload("houses.csv", houses.to_csv(index=False).encode()))
    held = [weakref.ref(item) for item in (workspace.frame, workspace.upload, workspace.results.dataset.X)]
    job = workspace.results.run("spin", None, until_stopped(started))
    assert started.wait(60)
    workspace.close()
    assert job.wait(60)
    assert [reference() for reference in held] == [None] * 3
