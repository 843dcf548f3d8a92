"""Importing and compiling the trainers in the background, after the first paint."""

import threading
from functools import cache
from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

_importing = threading.Lock()


def import_trainers() -> None:
    with _importing:  # threads that import a large package at once can see it half built
        _import_trainers()


def trainers_are_imported() -> bool:
    return _import_trainers.cache_info().currsize > 0


@cache
def _import_trainers() -> None:
    for module in ("race", "network_run"):
        import_module(f"sgdlab.models.{module}")
    # BLAS's own threads spin while they wait, which slows small fits a hundredfold once the cores are shared.
    threadpool_limits(1, "blas")


@cache
def start() -> None:
    threading.Thread(target=_compile, name="sgdlab-warm-up", daemon=True).start()


@cache
def compile_kind(kind: str) -> None:
    """Fit a toy table, so that a visitor's fit neither waits for the compiler nor counts it in its time."""
    import_trainers()
    import pandas as pd

    from sgdlab.models.fitting import fit

    frame = pd.DataFrame(np.random.default_rng(0).random((300, 4)), columns=list("abcy"))
    brief: dict = {"epochs": 1} if kind == "network" else {}
    fit(frame, "y", kind, **brief)
    if kind == "sgd":
        fit(frame, "y", kind, method="sgd", epochs=1)


def _compile() -> None:
    for kind in ("ridge", "ols", "sgd", "network", "lasso"):
        compile_kind(kind)
