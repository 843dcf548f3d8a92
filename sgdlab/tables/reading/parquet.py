"""Parquet → a grid."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from sgdlab.errors import InputError
from sgdlab.phrases import listing, quoted
from sgdlab.tables.reading.grid import Grid, distinct_names, require_room, require_unpacked_size
from sgdlab.tables.reading.options import ReadOptions

_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def read_parquet(data: bytes, notes: list[str]) -> Grid:
    try:
        table, nested = _flat_columns(data)
        table.validate(full=True)
        columns = [_simplified(column) for column in table.columns]
        zoned = [field.name for field in table.schema if getattr(field.type, "tz", None)]
        cells = table.column_names
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(
            f"The Parquet file is damaged: {quoted(str(error), 100)}. Export it again."
        ) from None
    kept = [i for i, column in enumerate(columns) if column is not None]
    if unusable := nested + [cell for cell, column in zip(cells, columns, strict=True) if column is None]:
        notes.append(f"Left out columns that hold lists, records or binary data: {listing(unusable)}.")
    if zoned:
        notes.append(f"Times with a time zone were converted to UTC in {listing(zoned)}.")
    if not kept or not table.num_rows:
        raise InputError("The Parquet file has no rows of numbers, dates or text. Export the table again.")
    return Grid(distinct_names([cells[i] for i in kept], notes), [columns[i] for i in kept], ReadOptions())


def _flat_columns(data: bytes) -> tuple[pa.Table, list[str]]:
    """The columns with one value in each row, and the names of the others."""
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    groups = [file.metadata.row_group(i) for i in range(file.metadata.num_row_groups)]
    rows = max(file.metadata.num_rows, sum(group.num_rows for group in groups))
    unpacked = sum(group.total_byte_size for group in groups)
    require_unpacked_size(max(unpacked, 8 * rows * len(file.schema_arrow)))
    require_room(rows, len(file.schema_arrow), unpacked)

    nested = [field.name for field in file.schema_arrow if pa.types.is_nested(field.type)]
    flat = [name for name in dict.fromkeys(file.schema_arrow.names) if name not in nested]
    # As a dictionary, a long text that fills a million rows is still held once.
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data), read_dictionary=range(len(file.schema)))
    return file.read(flat if nested else None), nested


def _simplified(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The column as numbers, timestamps or text."""
    dtype = column.type
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if pa.types.is_integer(dtype):
            return column
        if pa.types.is_floating(dtype):
            return column.cast(pa.float64())
        if pa.types.is_timestamp(dtype) or pa.types.is_date(dtype):
            return column.cast(pa.timestamp("us"), safe=False)
        if pa.types.is_decimal(dtype):  # through text, which rounds correctly
            text = column.cast(pa.string())
            return text.cast(pa.float64()) if dtype.scale else text
        if pa.types.is_duration(dtype):
            return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), _PER_SECOND[dtype.unit])
        return column.cast(
            pa.dictionary(pa.int32(), pa.string()) if pa.types.is_dictionary(dtype) else pa.string()
        )
    return None
