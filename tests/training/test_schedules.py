import numpy as np
import pytest

from sgdlab.training.schedules import SCHEDULES, step_sizes


@pytest.mark.parametrize(
    ("schedule", "warm_up", "expected"),
    [
        ("constant", 0, [2, 2, 2, 2]),
        ("constant", 4, [0.5, 1, 1.5, 2]),
        ("decay", 0, [2, 1.5, 1, 0.5]),
        ("decay", 2, [1, 1.5, 1, 0.5]),
    ],
)
def test_step_sizes(schedule, warm_up, expected):
    assert step_sizes(schedule, 2.0, range(4), 4, warm_up).tolist() == expected


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_schedule_can_be_taken_in_pieces(schedule):
    pieces = [step_sizes(schedule, 0.1, steps, 50, 9) for steps in (range(7), range(7, 50))]
    np.testing.assert_array_equal(np.concatenate(pieces), step_sizes(schedule, 0.1, range(50), 50, 9))
