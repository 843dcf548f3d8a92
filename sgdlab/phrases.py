"""Numbers, names and lists as they should read in a sentence."""

import math
from collections.abc import Callable, Iterable
from typing import Any

LONGEST_NAME = 60


def shortened(text: object, limit: int = LONGEST_NAME) -> str:
    """On one line, and with nothing unprintable."""
    start = str(text).lstrip()[: 4 * limit]
    text = " ".join("".join(character if character.isprintable() else " " for character in start).split())
    return text if len(text) <= limit else text[: limit - 1] + "…"


def quoted(name: object, limit: int = LONGEST_NAME) -> str:
    return f"“{shortened(name, limit)}”"


def listing(names: Iterable[Any], most: int = 6, show: Callable[[Any], str] = quoted) -> str:
    """“a”, “b” and “c”; a long list ends with a count."""
    names = list(names)
    items = [show(name) for name in names[:most]]
    if len(names) > most:
        items.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, with an exponent only for the very large and very small."""
    if not math.isfinite(value):
        return "–"
    if value and not 1e-4 <= abs(value) < 1e12:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return f"{float(mantissa):g}e{int(exponent)}".replace("-", "−")
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value)))) if value else 0
    text = f"{value + 0.0:,.{decimals}f}"
    return (text.rstrip("0").rstrip(".") if decimals else text).replace("-", "−")


def percent(share: float) -> str:
    """Never rounds a share up to 100% or down to 0%."""
    digits = 2 if not 0.99 <= share < 1 else 3 if share < 0.999 else 4
    return "over 99.99%" if 0.9999 < share < 1 else f"{number(100 * share, digits)}%"


def duration(seconds: float) -> str:
    return f"{number(seconds * 1000, 2)} ms" if seconds < 1 else f"{number(seconds, 2)} s"
