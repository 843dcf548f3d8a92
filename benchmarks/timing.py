"""Timing and printing for every benchmark."""

from collections.abc import Callable, Iterable, Sequence
from statistics import geometric_mean
from time import perf_counter


def race(*contenders: Callable[[], object], seconds: float = 1.0) -> list[float]:
    """Each contender's best time. They take turns, so that all meet the same conditions.

    Every contender runs at least twice, which leaves compilation out, unless one run takes ten seconds.
    """
    times: list[list[float]] = [[] for _ in contenders]

    def unfinished(taken: list[float]) -> bool:
        return sum(taken) < 10 if len(taken) < 2 else sum(taken[1:]) < seconds and len(taken) < 50

    while any(map(unfinished, times)):
        for contender, taken in zip(contenders, times, strict=True):
            if unfinished(taken):
                started = perf_counter()
                contender()
                taken.append(perf_counter() - started)
    return [min(taken) for taken in times]


def report_speed(title: str, rows: Iterable[tuple[str, float, float]]) -> None:
    """Print (case, our seconds, the peer's seconds) as they arrive, then the ratios' geometric mean."""
    print(f"\n{title}")
    print_row(["", "sgdlab", "peer", "ratio"])
    ratios = []
    for case, ours, peer in rows:
        ratios.append(peer / ours)
        print_row([case, f"{ours * 1e3:,.2f} ms", f"{peer * 1e3:,.2f} ms", f"{ratios[-1]:.1f}×"])
    print_row(["geometric mean", "", "", f"{geometric_mean(ratios):.1f}×"])


def print_row(cells: Sequence[str]) -> None:
    print(f"  {cells[0]:<34}" + "".join(f"{cell:>14}" for cell in cells[1:]), flush=True)
