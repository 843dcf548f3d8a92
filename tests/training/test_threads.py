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


@pytest.mark.parametrize(("work", "stays"), [(100, True), (1e9, False)])
def test_only_large_work_leaves_the_calling_thread(work, stays, monkeypatch):
    monkeypatch.setattr("sgdlab.training.threads.CORES", 2)
    threads = map_in_threads(lambda _: threading.get_ident(), range(4), work)
    assert (set(threads) == {threading.get_ident()}) == stays


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_in_threads(lambda item: 1 / item, [1, 0, 2], 1e9)
