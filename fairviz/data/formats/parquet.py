"""Parquet."""

import uuid
from collections import Counter
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from fairviz.data.formats.grid import Grid, ReadOptions, check_shape, check_unpacked
from fairviz.data.values import counted
from fairviz.errors import FairvizError

# From 16 digits on, a float64 merges neighbouring integers.
_MAX_EXACT_NUMBER = 1e15


def read_parquet(content: bytes, options: ReadOptions) -> Grid:
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        schema = file.schema_arrow
        all_names = [name for name in schema.names if not name.startswith("__index_level_")]
        names = _select_columns(file, all_names, options)
        # Text stays a dictionary: one long value, repeated, is small on disk and must stay so in memory.
        # INT96 timestamps overflow in nanoseconds, where databases write 9999-12-31 for "no end".
        table = parquet.ParquetFile(
            pa.BufferReader(content),
            read_dictionary=[field.name for field in schema if not pa.types.is_nested(field.type)],
            coerce_int96_timestamp_unit="us",
        ).read(list(dict.fromkeys(names)))
        pandas_types = {
            column["field_name"]: column["numpy_type"]
            for column in (schema.pandas_metadata or {}).get("columns", ())
        }
        columns = [
            _convert_column(column, pandas_types.get(name) or "")
            for name, column in zip(table.column_names, table.columns, strict=True)
        ]
    except (pa.ArrowException, OSError, KeyError) as error:
        raise FairvizError("This is no Parquet file, or it is damaged. Save it again.") from error
    unread_count = len(all_names) - len(names)
    notes = [f"Not read, to stay within the limits: {counted(unread_count, 'unused column')}."] * bool(
        unread_count
    )
    return Grid(table.column_names, columns, notes=notes, unread_names=tuple(set(all_names) - set(names)))


def _select_columns(file: parquet.ParquetFile, names: list[str], options: ReadOptions) -> list[str]:
    """Return all `names` if they are within the limits, and otherwise only those that `options` need."""
    metadata, byte_counts = file.metadata, Counter[str]()
    for row_group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(row_group.column, range(row_group.num_columns)):
            path = chunk.path_in_schema
            byte_counts[path if path in file.schema_arrow.names else path.partition(".")[0]] += (
                chunk.total_uncompressed_size
            )

    def check_limits(selected_names: list[str]) -> list[str]:
        check_shape(metadata.num_rows, len(selected_names))
        check_unpacked(byte_counts.total() - sum(byte_counts[name] for name in {*names} - {*selected_names}))
        return selected_names

    with suppress(FairvizError):
        return check_limits(names)
    return check_limits(options.select_needed_columns(names))


def _convert_column(column: pa.ChunkedArray, pandas_type: str) -> pa.ChunkedArray:
    """Return periods as dates, and UUIDs, bytes and numbers too long for a float as text."""
    if isinstance(column.type, pa.BaseExtensionType):
        column = pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)
    data_type = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if pa.types.is_nested(data_type):
        return column
    if pandas_type.startswith("period["):
        ordinals = column.fill_null(pd.NaT.value).to_numpy()
        periods = pd.arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(pandas_type))
        return pa.chunked_array([pa.array(pd.Series(periods).dt.start_time)])
    if "binary" in str(data_type):
        encoded = column.dictionary_encode().combine_chunks()
        texts = pa.array(map(_format_bytes, encoded.dictionary.to_pylist()), pa.string())
        return pa.chunked_array([pa.DictionaryArray.from_arrays(encoded.indices, texts)])
    if pa.types.is_integer(column.type) or pa.types.is_decimal(column.type):
        extremes = pc.min_max(column).as_py().values()
        if any(value is not None and abs(value) >= _MAX_EXACT_NUMBER for value in extremes):
            return pc.replace_substring_regex(column.cast(pa.string()), r"\.0+$", "").dictionary_encode()
    return column


def _format_bytes(value: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if (text := value.decode()).isprintable():
            return text
    return str(uuid.UUID(bytes=value)) if len(value) == 16 else f"0x{value.hex()}"
