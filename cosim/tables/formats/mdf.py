"""ASAM's measurement files, MDF 3 and 4. Each group of channels has a time of its own."""

import functools
import gc
import html
import logging
import re
import sys
import traceback
import weakref
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cosim.errors import InputError, require_extra
from cosim.tables.settings import TableSettings
from cosim.tables.typed import StoredColumn, TypedSheet, Values, doubles, reading
from cosim.tables.unit_words import is_unit
from cosim.text import decode

KIND = "an MDF file"
_MASTER_UNITS = {1: "s", 2: "rad", 3: "m", 4: "samples"}
"""By what a group's master channel counts."""


def read(path: Path, settings: TableSettings) -> TypedSheet:
    """The channels of all groups that have samples."""
    require_extra("mdf", "asammdf", f"{path}: reading {KIND}")
    with reading(path, KIND):
        file = _opened(path)
    stored: list[StoredColumn] = []
    counts = [group.channel_group.cycles_nr for group in file.groups]
    for number, group in enumerate(file.groups):
        if not (counts[number] and group.channels):
            continue
        master, clock = file.masters_db.get(number), len(stored)
        name, unit = "sample", "samples"
        if master is not None:
            name = group.channels[master].name
            counted = _MASTER_UNITS.get(getattr(group.channels[master], "sync_type", 1), "s")
            unit = own if is_unit(own := _unit(group.channels[master])) else counted
        stored.append(
            StoredColumn(name, unit, functools.partial(_times, path, file, number), clock)
        )
        for index, channel in enumerate(group.channels):
            if index != master:
                load = functools.partial(_load, path, file, number, index)
                said = _comment(channel)
                stored.append(StoredColumn(channel.name, _unit(channel), load, clock, remark=said))
    if not stored:
        raise InputError(f"{path}: this is {KIND} without samples; record or export it again")
    sheet = TypedSheet(path, stored, max(counts), settings)
    sheet.notes |= dict.fromkeys(_comment(file.header).splitlines(), str(path))
    return sheet


def _comment(block: Any) -> str:
    """MDF 4 may wrap it in XML, and MDF 3 has a description beside it."""
    parts = (getattr(block, key, "") or "" for key in ("comment", "description"))
    text = "\n".join(decode(x).strip("\0") if isinstance(x, bytes) else x for x in parts)
    return html.unescape(re.sub(r"<[^<>]*>", "\n", text)).strip()


def _opened(path: Path) -> Any:
    """Given a path, asammdf maps the file, and crashes if a logger then rewrites it."""
    from asammdf import MDF

    logging.getLogger("asammdf").setLevel(logging.CRITICAL)  # what it logs, it raises too
    stream = path.open("rb")
    source = path if stream.read(5) == b"UnFin" else stream  # it finishes such a file in a copy
    try:
        file = MDF(source, use_display_names=False, process_bus_logging=False)  # type: ignore[call-arg]
    except Exception as error:
        # The destructor of what it has half built would print a traceback.
        hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
        traceback.clear_frames(error.__traceback__)
        gc.collect()
        sys.unraisablehook = hook
        stream.close()
        raise
    weakref.finalize(file, stream.close)
    return file


def _unit(channel: Any) -> str:
    """The channel's own unit goes before that of its conversion. A state's may be any word."""
    unit = str(getattr(channel, "unit", "") or getattr(channel.conversion, "unit", "")).strip()
    return "" if _only_names(channel.conversion) and not is_unit(unit) else unit


def _only_names(conversion: Any) -> bool:
    """Whether it is a table of texts, with no scale for the other values."""
    entries = (getattr(conversion, "referenced_blocks", None) or {}).values()
    return bool(entries) and all(isinstance(one, bytes | None) for one in entries)


def _times(path: Path, file: Any, group: int) -> Values:
    with reading(path, KIND):
        return Values(doubles(file.get_master(group)).round(9))


def _load(path: Path, file: Any, group: int, index: int) -> Values:
    channel = file.groups[group].channels[index]
    with reading(path, KIND):
        raw, invalid = file.get(
            group=group, index=index, raw=True, samples_only=True, ignore_invalidation_bits=True
        )
    if raw.ndim > 1 or raw.dtype.names:
        raise InputError(
            f"{path}: {channel.name!r} holds an array or a bus frame in each sample; name a "
            "channel of single values, or decode the bus with its database first"
        )
    with reading(path, KIND):
        numbers, texts = _converted(raw, channel)
    if invalid is not None:
        numbers[np.asarray(invalid)] = np.nan
        texts = None if texts is None else np.where(invalid, "", texts)
    return Values(numbers, None if texts is None else pa.array(texts, pa.string()))


def _converted(raw: NDArray[Any], channel: Any) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """A table of texts may name every state, or only a few such as "error" beside a scale."""
    conversion = channel.conversion
    values = conversion.convert(raw) if conversion else raw
    if values.dtype.kind in "biuf" and not getattr(conversion, "referenced_blocks", None):
        return doubles(values), None
    distinct, at = np.unique(raw, return_inverse=True)
    said = conversion.convert(distinct, as_object=True) if conversion else distinct
    texts = np.array([decode(x).strip("\0 ") if isinstance(x, bytes) else "" for x in said], object)
    numbers = np.array([np.nan if isinstance(x, bytes) else x for x in said], float)
    if raw.dtype.kind in "biuf":
        is_state = _only_names(conversion) and _unit(channel) in ("", "-", "1")
        numbers = np.where(np.isnan(numbers) & (is_state | (texts == "")), distinct, numbers)
    return numbers[at], texts[at] if any(texts) else None
