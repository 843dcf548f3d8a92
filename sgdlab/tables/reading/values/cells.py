"""A column of text, reduced to its distinct values and their few distinct shapes.

A shape is a value with its digits turned to ones, except for zeros that lead: $1,234.50 and $9,876.25
are both $1,111.11. A million cells have a few dozen shapes, which Python can judge one by one.
"""

import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgdlab.phrases import counted, listing, quoted
from sgdlab.tables.reading.values.spellings import is_bound, is_missing

PADDING = " \t\r\n\0\u00a0\u202f\u2009\u3000\u200b\u200e\u200f\ufeff"
# The apostrophe that keeps a spreadsheet from running a cell as a formula is not part of the text.
FORMULA_GUARD = r"^'('*\s*[-+=@])"
MAX_SHAPES = 3000

_FULL_WIDTH = dict(zip("０１２３４５６７８９．，－％", "0123456789.,-%", strict=True))


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_dictionary(column.type)


@dataclass
class Cells:
    values: pa.StringArray  # stripped, so not always distinct; the last one is blank
    codes: np.ndarray  # the value of each row

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Cells":
        encoded = column.dictionary_encode().combine_chunks()
        values = pc.utf8_trim(pa.concat_arrays([encoded.dictionary.fill_null(""), pa.array([""])]), PADDING)
        if _holds(values, b"'"):
            values = pc.replace_substring_regex(values, FORMULA_GUARD, r"\1")
        if _holds(values, b'="'):  # how exports make Excel keep the zeros of ="007"
            values = pc.replace_substring_regex(values, r'^="([^"]*)"$', r"\1")
        if not _bytes_of(values).isascii():
            values = _composed(values)
        codes = encoded.indices.fill_null(len(values) - 1) if encoded.null_count else encoded.indices
        return cls(values, codes.to_numpy())

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    @cached_property
    def used(self) -> np.ndarray:
        """The values that some row has, which is quicker to find than their counts."""
        used = np.zeros(len(self.values), bool)
        for start in range(
            0, len(self.codes), 2**15
        ):  # NumPy widens the codes, which in pieces stays in cache
            used[self.codes[start : start + 2**15]] = True
        return used

    @cached_property
    def blank(self) -> np.ndarray:
        return pc.binary_length(self.values).to_numpy() == 0

    @cached_property
    def has_digits(self) -> bool:
        data = _bytes_of(self.narrow)
        return any(digit in data for digit in b"0123456789")

    @cached_property
    def narrow(self) -> pa.StringArray:
        """The values with full-width digits as ordinary ones."""
        values = self.values
        if _holds(values, "０".encode()[:2]):
            for wide, usual in _FULL_WIDTH.items():
                values = pc.replace_substring(values, wide, usual)
        return values

    @cached_property
    def shapes(self) -> "Shapes":
        offsets = np.frombuffer(self.narrow.buffers()[1], np.int32, len(self.values) + 1)
        data = np.frombuffer(_bytes_of(self.narrow), np.uint8)
        is_digit = (data >= ord("0")) & (data <= ord("9"))
        leads = np.concatenate([[True], ~is_digit])
        leads[offsets] = True
        masked = np.where(is_digit & ~(leads[:-1] & (data == ord("0"))), np.uint8(ord("1")), data)
        shapes = pa.StringArray.from_buffers(len(self.values), self.narrow.buffers()[1], pa.py_buffer(masked))
        encoded = shapes.dictionary_encode()
        of_value = encoded.indices.to_numpy()
        counts = np.bincount(of_value, self.counts)
        common = np.argsort(-counts, kind="stable")[: min(MAX_SHAPES, np.count_nonzero(counts))]
        rank = np.full(len(counts), len(common))
        rank[common] = np.arange(len(common))
        return Shapes(encoded.dictionary.take(common).to_pylist(), counts[common], rank[of_value])

    def count(self, chosen: np.ndarray) -> int:
        """The rows whose value is among the chosen."""
        return int(self.counts[chosen].sum()) if chosen.any() else 0

    def remark_on_missing(self, chosen: np.ndarray) -> list[str]:
        count = self.count(chosen)
        return [f"{counted(count, 'cell')} with {self.examples(chosen)} counted as missing"] if count else []

    def examples(self, chosen: np.ndarray) -> str:
        """The commonest of the chosen values."""
        present = np.flatnonzero(chosen & self.used)
        order = present[np.argsort(-self.counts[present], kind="stable")]
        return listing(order.tolist(), 4, lambda i: quoted(self.values[i].as_py(), 25))


@dataclass
class Shapes:
    texts: list[str]  # commonest first
    counts: np.ndarray
    of_value: np.ndarray  # len(texts) for a value whose shape is too rare to be judged

    def where(self, chosen: list[bool]) -> np.ndarray:
        """A mask of the values that have the chosen shapes."""
        return np.array([*chosen, False])[self.of_value]

    @cached_property
    def no_value(self) -> np.ndarray:
        """The values that stand in for a number or date without being one: blanks, NA, <5."""
        return self.where([is_missing(text) or is_bound(text) for text in self.texts])


def _composed(values: pa.StringArray) -> pa.StringArray:
    """With each accent joined to its letter. Arrow's utf8_normalize only takes them apart."""
    marked = pc.match_substring_regex(values, r"[\p{M}\x{1160}-\x{11FF}]")
    joined = [unicodedata.normalize("NFC", value) for value in values.filter(marked).to_pylist()]
    return pc.replace_with_mask(values, marked, pa.array(joined, pa.string())) if joined else values


def _bytes_of(values: pa.StringArray) -> bytes:
    data = values.buffers()[2]
    return data.to_pybytes() if data else b""


def _holds(values: pa.StringArray, text: bytes) -> bool:
    return text in _bytes_of(values)
