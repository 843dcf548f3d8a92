"""One network's training on a table, which another thread can watch, stop and continue."""

from copy import deepcopy
from time import perf_counter
from typing import Any

import numpy as np

from sgdlab.models.evidence import Fit
from sgdlab.models.fitting import fit_dataset, network_fit
from sgdlab.network.diagnosis import Finding, diagnose
from sgdlab.network.estimator import SigmoidNetwork
from sgdlab.network.weights import NetworkWeights
from sgdlab.tables.dataset import Dataset
from sgdlab.training.history import Callback, History, Progress

SNAPSHOT_SECONDS = 0.25


class NetworkRun:
    def __init__(self, name: str, options: dict[str, Any]) -> None:
        self.name = name
        self.options = options
        self.linear: Fit | None = None  # the ridge model to beat
        self.network = SigmoidNetwork(**options)
        # Copies, replaced whole, so that a watcher never sees them half updated.
        self.snapshot: tuple[History, NetworkWeights] | None = None
        self.linear_loss = np.nan  # on the network's validation rows, once those are known
        self.findings: list[Finding] = []
        self.fit: Fit | None = None
        self.stopped = False
        self.repeatable = True  # a single call with the same options gives the same network

    def train(self, dataset: Dataset, callback: Callback) -> Fit:
        """Train, or go on from where the last call ended."""
        if self.linear is None:
            self.linear = fit_dataset(dataset, "ridge")
            self.linear_loss = np.nanmean((self.linear.held_out - dataset.y[dataset.judged]) ** 2)
        started = last_snapshot = perf_counter()
        self.stopped = False

        def watch(progress: Progress) -> bool:
            nonlocal last_snapshot
            if progress.history and perf_counter() - last_snapshot > SNAPSHOT_SECONDS * (
                self.snapshot is not None
            ):
                self.snapshot = deepcopy(progress.history), self.network.snapshot()
                last_snapshot = perf_counter()
            self.stopped = bool(callback(progress))
            return self.stopped

        train = self.network.fit if self.fit is None else self.network.resume
        train(dataset.X, dataset.y, folds=dataset.folds, callback=watch)
        seconds = perf_counter() - started + (self.fit.seconds if self.fit else 0)

        self.repeatable = self.fit is None and not self.stopped
        self.snapshot = deepcopy(self.network.history_), self.network.weights_
        validated = ~np.isnan(self.network.held_out_predictions_[dataset.judged])
        self.linear_loss = np.nanmean((self.linear.held_out - dataset.y[dataset.judged])[validated] ** 2)
        self.findings = diagnose(self.network, dataset.X, dataset.y, self.linear_loss)
        self.fit = network_fit(dataset, self.network, self.options, seconds)
        return self.fit
