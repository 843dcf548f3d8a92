import threading

import pytest

from sgdlab.training.threads import map_in_threads, map_row_blocks


@pytest.mark.parametrize(("rows", "work_per_row"), [(1, 1e9), (3, 1e9), (1000, 1), (1_000_003, 20)])
def test_blocks_cover_the_rows_in_order_whatever_the_cores(rows, work_per_row, monkeypatch):
    results = []
    for cores in (1, 2, 64):
        monkeypatch.setattr("sgdlab.training.threads.CORES", cores)
        results.append(map_row_blocks(lambda block: (block.start, block.stop), rows, work_per_row))
    assert results[0] == results[1] == results[2]
    starts, stops = zip(*results[0], strict=True)
    assert (*starts, rows) == (0, *stops)
    assert all(start < stop for start, stop in results[0])


def test_only_large_work_is_shared_between_threads(monkeypatch):
    monkeypatch.setattr("sgdlab.training.threads.CORES", 2)
    assert set(map_in_threads(lambda _: threading.get_ident(), range(4), 100)) == {threading.get_ident()}
    meeting = threading.Barrier(2, timeout=30)
    assert sorted(map_in_threads(lambda _: meeting.wait(), range(2), 1e9)) == [0, 1]


def test_work_that_is_shared_out_again_does_not_wait_for_itself(monkeypatch):
    monkeypatch.setattr("sgdlab.training.threads.CORES", 2)
    table = map_in_threads(lambda i: map_in_threads(lambda j: i * j, range(20), 1e9), range(20), 1e9)
    assert table == [[i * j for j in range(20)] for i in range(20)]


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_in_threads(lambda item: 1 / item, [1, 0, 2], 1e9)
