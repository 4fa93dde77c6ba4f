"""EnergyPlus weather files (EPW), as its Auxiliary Programs manual defines them.

A record holds the state of the air at the end of its hour, and the radiation during that hour.
"""

import csv
import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cosim.errors import InputError
from cosim.tables.settings import TableSettings
from cosim.tables.typed import StoredColumn, TypedSheet, Values
from cosim.trace import Array

HOUR, DAY = 3600, 86400
_DAYS_BEFORE = np.cumsum([0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30])
_LEAP_DAY = 60

# By position: the name, the unit, and the value from which on a field counts as missing.
_STATES = {
    6: ("dry_bulb_temperature", "degC", 99.9),
    7: ("dew_point_temperature", "degC", 99.9),
    8: ("relative_humidity", "%", 999),
    9: ("atmospheric_station_pressure", "Pa", 999999),
    20: ("wind_direction", "deg", 999),
    21: ("wind_speed", "m/s", 999),
    22: ("total_sky_cover", "tenths", 99),
    23: ("opaque_sky_cover", "tenths", 99),
    24: ("visibility", "km", 9999),
    25: ("ceiling_height", "m", 77777),  # which stands for no ceiling
    28: ("precipitable_water", "mm", 999),
    30: ("snow_depth", "cm", 999),
    32: ("albedo", "1", 999),
}
_MEANS = {
    10: ("extraterrestrial_horizontal_radiation", "W/m2", 9999),
    11: ("extraterrestrial_direct_normal_radiation", "W/m2", 9999),
    12: ("horizontal_infrared_radiation_intensity", "W/m2", 9999),
    13: ("global_horizontal_radiation", "W/m2", 9999),
    14: ("direct_normal_radiation", "W/m2", 9999),
    15: ("diffuse_horizontal_radiation", "W/m2", 9999),
    16: ("global_horizontal_illuminance", "lx", 999900),
    17: ("direct_normal_illuminance", "lx", 999900),
    18: ("diffuse_horizontal_illuminance", "lx", 999900),
    33: ("liquid_precipitation_depth", "mm", 999),
}
_CALENDAR = {1: ("month", "", np.inf), 2: ("day", "", np.inf)}


def read(path: Path, text: str, settings: TableSettings) -> TypedSheet:
    """A row for each boundary between two records, from midnight before the first."""
    rows = [*enumerate(csv.reader(text.split("\n"), quoting=csv.QUOTE_NONE), 1)]
    start = next((at for at, row in rows if row and row[0].upper() == "DATA PERIODS"), len(rows))
    body = [(line, row) for line, row in rows[start:] if "".join(row).strip()]
    per_hour = rows[start - 1][1][2:3]
    if not (body and per_hour and per_hour[0].strip().isdigit() and int(per_hour[0])):
        raise InputError(
            f"{path}: this is a weather file without DATA PERIODS and records; download it again"
        )
    lines, records = zip(*body, strict=True)
    if len(records[-1]) < min(len(records[0]), 33):
        raise InputError(f"{path}:{lines[-1]}: this record is cut off; download the file again")
    field = functools.partial(_field, path, lines, records)
    month, day, hour, period = field(1), field(2), field(3), HOUR / int(per_hour[0])
    valid = np.isin(month, range(1, 13)) & np.isin(day, range(1, 32)) & np.isin(hour, range(1, 25))
    if not valid.all():
        raise InputError(
            f"{path}:{lines[valid.argmin()]}: this record has no month, day and hour; "
            "correct it, and count the hours from 1 to 24"
        )
    starts = _days(month, day) * DAY + (hour - 1) * HOUR + np.arange(len(hour)) * period % HOUR
    time = np.append(starts, starts[-1] + period)
    follows = np.append(False, np.diff(starts) == period)

    def state(at: int, missing: float) -> Values:
        values = field(at, missing)  # where no record ends, the next one's state stands in
        return Values(np.append(np.where(follows, np.roll(values, 1), values), values[-1]))

    def mean(at: int, missing: float) -> Values:
        return Values(np.pad(field(at, missing), (0, 1), "edge"))

    stored = [StoredColumn("time", "s", functools.partial(Values, time), 0)]
    for at, (name, unit, missing) in sorted((_CALENDAR | _STATES | _MEANS).items()):
        load = functools.partial(state if at in _STATES else mean, at, missing)
        stored.append(StoredColumn(name, unit, load, 0, period * (at in _MEANS)))
    sheet = TypedSheet(path, stored, len(time), settings, line=lambda row: lines[max(row - 1, 0)])
    sheet.origin = "weather"
    return sheet


def _days(month: Array, day: Array) -> Array:
    """Since the first record. The years are ignored: a typical year joins months of several."""
    of_year = _DAYS_BEFORE[month.astype(int) - 1] + day
    before = np.append(of_year[0], of_year[:-1])
    steps = (of_year - before) % 366
    to_leap_day = (_LEAP_DAY - before) % 366
    skips_leap_day = (to_leap_day > 0) & (to_leap_day < steps)
    return np.cumsum(steps - skips_leap_day, dtype=float)


def _field(
    path: Path, lines: Sequence[int], records: Sequence[list[str]], at: int, missing: float = np.inf
) -> Array:
    values = np.full(len(records), np.nan)
    for row, record in enumerate(records):
        if at < len(record) and record[at].strip():
            try:
                values[row] = float(record[at])
            except ValueError:
                cause = f"{record[at][:60]!r} is not a number; correct it"
                raise InputError(f"{path}:{lines[row]}: in field {at + 1}, {cause}") from None
    return np.where(values >= missing, np.nan, values + 0.0)
