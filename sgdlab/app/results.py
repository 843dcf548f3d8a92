"""All that has been computed for one table and setup. A change to either replaces it whole."""

import threading
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from sgdlab.app import memory, warm_up
from sgdlab.app.jobs import LONG, QUICK, Job, Queue
from sgdlab.errors import InputError
from sgdlab.limits import hand_back
from sgdlab.models.evidence import Fit
from sgdlab.models.explanations import Probe
from sgdlab.tables.cautions import Caution, find_cautions
from sgdlab.tables.dataset import Dataset, prepare_setup
from sgdlab.tables.profile import Relation, relations
from sgdlab.tables.setup import Setup
from sgdlab.training.history import Callback

if TYPE_CHECKING:
    from sgdlab.models.network_run import NetworkRun

Value = TypeVar("Value")
MOST_MODELS = 30
QUICK_WORK = 5e9  # rows × features², which a core gets through in a second or two


class Results:
    """Each slot keeps only its latest value, so nothing here grows with the number of clicks."""

    def __init__(self, frame: pd.DataFrame, setup: Setup) -> None:
        self.models: dict[str, Job[Fit]] = {}  # some are only started when the Predict page asks
        self.networks: dict[str, NetworkRun] = {}
        self.networks_started = 0
        self._frame, self._setup = frame, setup
        self._dataset: Dataset | str | None = None
        self._preparing = threading.Lock()
        self._slots: dict[Hashable, tuple[Any, Any]] = {}

    @property
    def dataset(self) -> Dataset:
        """Raises InputError if the setup cannot be used."""
        with self._preparing:
            if self._dataset is None:
                try:
                    with memory.in_turn(8 * self._frame.size):
                        self._dataset = prepare_setup(self._frame, self._setup)
                except InputError as error:
                    self._dataset = str(error)
                hand_back()
        if isinstance(self._dataset, str):
            raise InputError(self._dataset)
        return self._dataset

    @property
    def probe(self) -> Probe:
        return self.remember("probe", None, lambda: Probe.of(self.dataset, self.dataset.split.train, 250))

    @property
    def relations(self) -> list[Relation]:
        return self.remember("relations", None, lambda: relations(self.dataset))

    @property
    def cautions(self) -> list[Caution]:
        return self.remember("cautions", None, lambda: find_cautions(self.dataset, self.relations))

    @property
    def jobs(self) -> list[Job]:
        return [*self.models.values(), *(v for _, v in list(self._slots.values()) if isinstance(v, Job))]

    def remember(self, slot: Hashable, settings: Any, compute: Callable[[], Value]) -> Value:
        """`compute()`, done again only when `settings` differ from last time."""
        held = self._slots.get(slot)
        if held is None or held[0] != settings:
            if held is not None and isinstance(held[1], Job):
                held[1].stop()
            held = self._slots[slot] = settings, compute()
        return held[1]

    def run(
        self, slot: Hashable, settings: Any, work: Callable[[Callback], Value], long: bool = False
    ) -> Job[Value]:
        """Like `remember`, in the background."""
        return self.remember(slot, settings, lambda: Job(work, self.queue(long)).start())

    def holds(self, slot: Hashable) -> bool:
        return slot in self._slots

    def recall(self, slot: Hashable) -> Any:
        """What `slot` holds, or its job's result: for fragments, which are given no data to hold."""
        value = self._slots[slot][1]
        return value.result if isinstance(value, Job) else value

    def queue(self, long: bool = False) -> Queue:
        ready = self._dataset if isinstance(self._dataset, Dataset) else None
        rows, features = (len(ready.y), len(ready.feature_names)) if ready else (0, 0)
        return LONG if long or rows * features * min(rows, features) > QUICK_WORK else QUICK

    def model(self, name: str, kind: str, **options: Any) -> Job[Fit]:
        """The job that fits the model of this name, started if there was none."""
        dataset = self.dataset

        def work(callback: Callback) -> Fit:
            from sgdlab.models.fitting import fit_dataset

            warm_up.compile_kind(kind)
            return fit_dataset(dataset, kind, callback, **options)

        if name not in self.models:
            self.add_model(name, Job(work, self.queue(kind == "network")))
        return self.models[name].start()

    def add_model(self, name: str, job: Job[Fit]) -> None:
        if name not in self.models and len(self.models) >= MOST_MODELS:
            oldest = next(other for other in self.models if other != "Ridge")
            self.models.pop(oldest).stop()
            self.networks.pop(oldest, None)
        self.models[name] = job

    def free_matrix(self) -> None:
        """Make room for another large matrix. This one is rebuilt when next needed."""
        if isinstance(self._dataset, Dataset):
            self._dataset.forget_matrix()
        hand_back()

    def stop(self) -> None:
        for job in self.jobs:
            job.stop()

    def close(self) -> None:
        self.stop()
        # Jobs refer back to this object, so without this their memory would wait for the cycle collector.
        self.models, self.networks, self._slots, self._dataset = {}, {}, {}, "The setup has changed."
        self._frame = pd.DataFrame()
