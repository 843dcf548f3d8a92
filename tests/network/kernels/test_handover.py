import numpy as np
import pytest

from sgdlab.network.kernels.handover import collect, next_job, offer


@pytest.fixture
def board():
    board = np.zeros(4, np.int64)
    offer(board, (1, 2, 3))
    return board


def test_a_finished_job_is_collected(board):
    assert next_job(board, 10)
    assert board[1:].tolist() == [1, 2, 3]
    assert not next_job(board, 10)
    assert collect(board, 10)


def test_a_job_that_nobody_took_is_withdrawn(board):
    assert not collect(board, 10)
    assert not next_job(board, 10)


def test_a_late_helper_keeps_its_job_unchanged_and_gets_no_other(board):
    assert next_job(board, 10)
    assert not collect(board, 10)
    offer(board, (4, 5, 6))
    assert board[1:].tolist() == [1, 2, 3]
    assert not next_job(board, 10)
    assert not collect(board, 10)
