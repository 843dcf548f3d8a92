"""The network's time per epoch and per prediction, beside MLPRegressor's and PyTorch's."""

import os
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import sgdlab
from benchmarks.data import generated_matrix
from benchmarks.timing import race, report_speed

CASES = [(16, 8, 128), (64, 32, 128), (256, 128, 256)]  # m, k and the batch size
EPOCHS = 10
STEP_SIZE = 0.001


def fit_ours(X: np.ndarray, y: np.ndarray, m: int, k: int, batch: int) -> sgdlab.SigmoidNetwork:
    settings = {"step_size": STEP_SIZE, "epochs": EPOCHS, "batch_size": batch, "reg_weight": 0}
    return sgdlab.SigmoidNetwork(m, k, method="adam", **settings).fit(X, y)


def fit_scikit_learn(X: np.ndarray, y: np.ndarray, m: int, k: int, batch: int) -> MLPRegressor:
    settings = {"learning_rate_init": STEP_SIZE, "max_iter": EPOCHS, "batch_size": batch, "alpha": 0}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return MLPRegressor(hidden_layer_sizes=(m, k), activation="logistic", **settings).fit(X, y)


def fit_pytorch(X: np.ndarray, y: np.ndarray, m: int, k: int, batch: int, threads: int) -> None:
    import torch
    from torch.nn import Linear, Sequential, Sigmoid

    torch.set_num_threads(threads)
    inputs, targets = torch.from_numpy(X), torch.from_numpy(y)[:, None]
    network = Sequential(Linear(X.shape[1], m), Sigmoid(), Linear(m, k), Sigmoid(), Linear(k, 1))
    optimiser = torch.optim.Adam(network.parameters(), STEP_SIZE, fused=True)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(X)).split(batch):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(network(inputs[rows]), targets[rows]).backward()
            optimiser.step()


def on_one_thread(fit: Callable[..., object], *arguments: object) -> None:
    with threadpool_limits(1):
        fit(*arguments)


def epoch_times(X: np.ndarray, y: np.ndarray) -> Iterator[tuple[str, float, float]]:
    """Whole fits in float32 with Adam, divided by their epochs. Peers run on all cores, and on one."""
    peers = [("MLPRegressor", fit_scikit_learn), ("MLPRegressor", partial(on_one_thread, fit_scikit_learn))]
    if find_spec("torch"):
        peers += [("PyTorch", partial(fit_pytorch, threads=count)) for count in (1, os.cpu_count())]
    names, fits = zip(*peers, strict=True)
    X, y = X.astype(np.float32), y.astype(np.float32)
    for m, k, batch in CASES:
        ours, *theirs = race(*(partial(fit, X, y, m, k, batch) for fit in (fit_ours, *fits)), seconds=2)
        fastest, name = min(zip(theirs, names, strict=True))
        yield f"{m}×{k}, batch {batch}, {name}", ours / EPOCHS, fastest / EPOCHS


def prediction_times(X: np.ndarray, y: np.ndarray) -> Iterator[tuple[str, float, float]]:
    """Both predict in float64."""
    for m, k, batch in CASES:
        models = [fit(X[:1000], y[:1000], m, k, batch) for fit in (fit_ours, fit_scikit_learn)]
        ours, peer = race(*(partial(model.predict, X) for model in models), seconds=0.3)
        yield f"{m}×{k}", ours, peer


def main() -> None:
    X, y = map(scale, generated_matrix(20_000, 20))
    report_speed("Network: one epoch on 20,000×20, against the faster peer", epoch_times(X, y))
    report_speed("Network: predicting 20,000×20, against MLPRegressor", prediction_times(X, y))
