"""How the step size changes over a run."""

import numpy as np

SCHEDULES = ("constant", "decay")


def step_sizes(schedule: str, peak: float, steps: range, total: int, warm_up: int = 0) -> np.ndarray:
    """The step size at each of `steps`, out of `total`. "decay" falls in a straight line to zero."""
    step = np.arange(steps.start, steps.stop)
    sizes = np.full(len(step), peak) if schedule == "constant" else peak * (1 - step / total)
    return sizes * np.minimum(1, (step + 1) / warm_up) if warm_up else sizes
