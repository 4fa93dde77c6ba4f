"""Parquet files. Units come from headings, from a field's metadata, or from pandas's ``attrs``."""

import functools
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from cosim.tables.cells import to_numpy
from cosim.tables.settings import TableSettings
from cosim.tables.stamps import Moments
from cosim.tables.typed import StoredColumn, TypedSheet, Values, doubles, reading

KIND = "a Parquet file"
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)


def read(path: Path, settings: TableSettings) -> TypedSheet:
    """All columns but those of lists and structures."""
    with reading(path, KIND), ParquetFile(path) as file:
        schema, length = file.schema_arrow, file.metadata.num_rows
        units = json.loads((schema.metadata or {}).get(b"PANDAS_ATTRS", "{}")).get("units")
        indices = (schema.pandas_metadata or {}).get("index_columns", ())
        stored = list(_counting_indices(indices))
    for position, field in enumerate(schema):
        if pa.types.is_nested(field.type):
            continue
        about = {key.lower(): value for key, value in (field.metadata or {}).items()}
        unit = about.get(b"unit", about.get(b"units", b"")).decode(errors="replace")
        unit = unit or (str(units.get(field.name) or "") if isinstance(units, dict) else "")
        unit = "s" if pa.types.is_duration(field.type) else unit
        namesake = schema.get_all_field_indices(field.name).index(position)
        load = functools.partial(_load, path, field.name, namesake)
        is_text = not (_is_numeric(field.type) or pa.types.is_temporal(field.type))
        remark = about.get(b"description", about.get(b"comment", b"")).decode(errors="replace")
        column = StoredColumn(field.name, unit, load, is_text=is_text, remark=remark)
        is_clock = field.name in indices and pa.types.is_temporal(field.type)
        if is_clock and field.name.startswith("__index_level_") and "time" not in schema.names:
            column = replace(column, heading="time")
        stored.insert(0 if is_clock else len(stored), column)
    return TypedSheet(path, stored, length, settings)


def _counting_indices(indices: Iterable[Any]) -> Iterator[StoredColumn]:
    """pandas stores an index that counts evenly, such as whole seconds, only as its range."""
    for index in indices:
        if isinstance(index, dict) and index["name"]:
            values = Values(np.arange(index["start"], index["stop"], index["step"], dtype=float))
            yield StoredColumn(str(index["name"]), "", functools.partial(Values, values.numbers))


def _is_numeric(kind: pa.DataType) -> bool:
    return any(fits(kind) for fits in _NUMERIC)


def _load(path: Path, name: str, namesake: int) -> Values:
    with reading(path, KIND), ParquetFile(path) as file:
        chunks = file.read([name], use_threads=False).column(namesake)
        if pa.types.is_dictionary(chunks.type):
            chunks = chunks.cast(chunks.type.value_type)
        return _values(chunks.combine_chunks())


def _values(column: pa.Array) -> Values:
    kind, numbers = column.type, np.full(len(column), np.nan)
    filled = to_numpy(column.is_valid().cast(pa.uint8())).view(bool) if column.null_count else ...
    if pa.types.is_timestamp(kind):
        times = np.full(len(column), "NaT", f"datetime64[{kind.unit}]")
        times[filled] = to_numpy(column.drop_null().cast(pa.int64())).view(times.dtype)
        return Values(numbers, moments=Moments(times, zoned=kind.tz is not None))
    if pa.types.is_duration(kind):
        numbers[filled] = to_numpy(column.drop_null().cast(pa.int64())) / _PER_SECOND[kind.unit]
    elif _is_numeric(kind):
        wanted = kind if pa.types.is_float32(kind) else pa.float64()
        numbers[filled] = doubles(to_numpy(column.drop_null().cast(wanted, safe=False)))
    else:
        texts = column.cast(pa.string())
        return Values(numbers, pc.fill_null(texts, "") if texts.null_count else texts)
    return Values(numbers)
