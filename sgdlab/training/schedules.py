"""How the step size changes over a run."""

import numpy as np

SCHEDULES = ("constant", "decay")


def step_sizes(schedule: str, peak: float, steps: range, total: int, warm_up: int = 0) -> np.ndarray:
    """The step size at each of `steps`, out of `total`. "decay" falls in a straight line to zero."""
    sizes = np.empty(len(steps))
    sizes[:] = peak if schedule == "constant" else peak * (1 - np.arange(steps.start, steps.stop) / total)
    if steps.start < warm_up:
        sizes *= np.minimum(1, np.arange(steps.start + 1, steps.stop + 1) / warm_up)
    return sizes
