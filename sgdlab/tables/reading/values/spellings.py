"""How one cell may spell a number, a date or a missing value."""

import re
from typing import Literal, NamedTuple

from sgdlab.tables.reading.options import Mark

# Missing in any column. NA, None or a dash may be real labels, so they are missing only among values.
ALWAYS_MISSING = (
    *("", "NULL", "null", "(null)", "NaN", "nan", "NaT", "<NA>", "\\N"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
)
COMMON_GAPS = frozenset({*ALWAYS_MISSING, "NA", "N/A", "n/a", "None", "?", "-", "."})
_MISSING = re.compile(
    r"[-–—?.*#_…/:\s]*|[$€£]\s*-|#\S+[!?]|#n/?[av]|#nv|\\n|<na>|\(null\)|\(blank\)"
    r"|n[./]? ?[ad]\.?|k\.a\.|nan|nat|null|nil|none|missing|unknown|no data|not (available|applicable)"
    r"|[-+]?(inf|infinity|∞)",
    re.IGNORECASE,
)
_BOUND = re.compile(r"[<>≤≥]=?\s*-?[\d.,]+\s*%?")

TOTALS = (
    *("total", "totals", "grand total", "subtotal", "sub-total", "total général", "total general", "totale"),
    *("totaal", "totalt", "summe", "gesamt", "gesamtsumme", "gesamtergebnis", "insgesamt", "somme", "suma"),
    *("итого", "всего", "合计", "合計", "总计"),
)

_CURRENCY = re.compile(
    r"[A-Z]{0,2}\$|[€£¥￥₹₩₽₺₪₫฿₴₦₱¢]|kr\.?|zł|Kč|Rs\.?|Fr\.|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL"
)
_UNIT = re.compile(r"[%‰°℃℉]|°?[^\W\d_]{1,8}(/[^\W\d_]{1,4})?[23]?")
OTHER_MARK: dict[Mark, Mark] = {".": ",", ",": "."}
GROUPING = " \u00a0\u202f\u2009'’"
_NUMBER = re.compile(
    rf"(?P<before>[^0-9]{{0,8}}?)(?P<digits>[.,]?[0-9](?:[0-9.,{GROUPING}]*[0-9])?\.?)"
    r"(?P<exponent>[eE][-+]?[0-9]+)?(?P<after>[^0-9]{0,14}[23]?)"
)
_DIGITS: dict[Mark, re.Pattern[str]] = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}([{other}{GROUPING}]\d{{3}})+|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}})([{mark}]\d*)?"
    )
    for mark, other in OTHER_MARK.items()
}
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_AFFIX_MARKS = re.compile(r"[-+()\s]")
_MINUSES = str.maketrans("−–", "--")

_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_LONG_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_PARTS = {
    "Y": r"(?P<Y>\d{4})",
    "y": r"(?:(?P<Y>\d{4})|(?P<y>\d\d))",
    "m": r"(?P<m>\d\d?)",
    "d": r"(?P<d>\d\d?)",
    "name": rf"(?:(?P<B>{_LONG_MONTH})|(?P<b>{_MONTH})(?:(?<=sep)t)?\.?)",
    "first": r"(?P<first>\d\d?)",
    "second": r"(?P<second>\d\d?)",
    "weekday": r"(?:(?:(?P<A>[a-z]{3,6}day)|(?P<a>mon|tue|wed|thu|fri|sat|sun)),? )?",
    "th": r"(?:st|nd|rd|th|\.)?",
    "time": r"(?:(?:T|,? {1,2})(?P<H>\d\d?)[:.]?(?P<M>\d\d)(?:[:.]?(?P<S>\d\d)(?:[.,](?P<f>\d{1,9}))?)?"
    r"(?:\s?(?P<p>[ap]m))?(?: ?(?:(?P<z>Z|[-+]\d\d(?::?\d\d)?)|UTC|GMT))?)?",
}
_DATES = [
    re.compile(layout.format(**_PARTS), re.IGNORECASE | re.ASCII)
    for layout in (
        r"{Y}[-/.年]{m}[-/.月]{d}日?{time}",
        r"{first}[-/]{second}[-/]{y}{time}",
        r"(?=\d\d\.\d\d|.*\.\d\d\d\d){first}\. ?{second}\. ?{y}{time}",  # but 1.2.10 is a version
        r"{weekday}{d}{th}[- /]?{name},?[- /]?{y}{time}",
        r"{weekday}{name}[- /]{d}{th}(?:, ?|[- /]){y}{time}",
        r"{Y}[- /]{name}(?:[- /]{d}{time})?",
        r"{Y}(?P<m>\d\d)(?P<d>\d\d)(?=T){time}",
        r"{name}(?:[ /](?=\d\d\d\d)|-){y}",
        r"{Y}[-/M](?P<m>\d\d)",
        r"{m}[-/]{Y}",
        r"{Y}[- ]?(?P<q>(?-i:Q)\d)",
        r"(?P<q>(?-i:Q)\d)[- ]{Y}",
    )
]


class NumberSpelling(NamedTuple):
    """The number in a cell is `sign` times what is left without `before` and `after` characters."""

    before: int
    after: int
    sign: int
    unit: str
    marks: tuple[Mark, ...]  # the decimal marks under which it is a number
    digits: str
    whole: bool  # has no exponent

    @property
    def is_code(self) -> bool:
        return self.digits.isdigit() and len(self.digits) > 1 and self.digits[0] == "0" and not self.before


def is_missing(text: str) -> bool:
    return _MISSING.fullmatch(text) is not None


def is_bound(text: str) -> bool:
    """Whether the cell only limits a value, as <5 does."""
    return _BOUND.fullmatch(text) is not None


def is_currency(unit: str) -> bool:
    return _CURRENCY.fullmatch(unit) is not None


def number_spelling(text: str) -> NumberSpelling | None:
    match = _NUMBER.fullmatch(text) if len(text) < 100 else None
    if not match:
        return None
    before, digits, exponent, after = match.groups()
    marks = tuple(mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits))
    sign, unit = _read_affixes(before, after) if before or after else (1, "")
    if not marks or not sign:
        return None
    return NumberSpelling(len(before), len(after), sign, unit, marks, digits, not exponent)


def _read_affixes(before: str, after: str) -> tuple[int, str]:
    """The sign and the unit around the digits; a sign of 0 if they are something else."""
    before, after = before.translate(_MINUSES), after.translate(_MINUSES)
    prefix, suffix = _AFFIX_MARKS.sub("", before), after.strip("-)" + GROUPING[:4])
    signs = "".join(character for character in before + after if character in "-+()")
    known = (
        is_currency(prefix) and not suffix
        if prefix
        else not suffix or is_currency(suffix) or _UNIT.fullmatch(suffix)
    )
    if not known or (suffix and "-" in after and not is_currency(suffix)):  # 3-way is not −3 ways
        return 0, ""
    return _SIGNS.get(signs, 0), prefix or suffix


def date_spelling(text: str) -> str | None:
    """The strptime format of a date. %1 and %2 stand for a day and a month in unknown order, %q for Q1 to Q4."""
    if not 6 <= len(text) < 60:
        return None
    match = next(filter(None, (layout.fullmatch(text) for layout in _DATES)), None)
    if not match:
        return None
    renamed = {"first": "1", "second": "2", "H": "I" if match.groupdict().get("p") else "H"}
    spelling, position = "", 0
    for part, found in match.groupdict().items():
        if found:
            spelling += f"{text[position : match.start(part)]}%{renamed.get(part, part)}"
            position = match.end(part)
    return spelling + text[position:]


def kind_of(text: str) -> Literal["blank", "missing", "number", "date", "word"]:
    """A first impression of a stripped cell, enough to tell data from the lines around it."""
    if not text:
        return "blank"
    if number_spelling(text):
        return "number"
    if is_missing(text) or is_bound(text):
        return "missing"
    return "date" if date_spelling(text) else "word"
