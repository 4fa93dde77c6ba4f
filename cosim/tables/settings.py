"""What a table may leave open. Each setting is a scenario's key, an option and a keyword."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from cosim.errors import Problems

Spelling = Literal["key", "option", "keyword"]
Command = Callable[..., Any]

MARKS = {"comma": ",", "point": ".", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}


def _separator(given: Any) -> str:
    mark = MARKS.get(str(given).lower(), str(given))
    if not re.fullmatch(r'[^\w".\n\r\x80-\U0010ffff]', mark):
        raise ValueError(f"{given!r} is no separator; give comma, semicolon, tab, space or a sign")
    return mark


def _decimal_mark(given: Any) -> str:
    if (mark := MARKS.get(str(given).lower(), given)) not in (".", ","):
        raise ValueError(f"{given!r} is no decimal mark; give point or comma")
    return str(mark)


def _line(given: Any, lowest: int = 1) -> int:
    if not re.fullmatch(r"[0-9]{1,6}", str(given)) or int(given) < lowest:
        raise ValueError(f"{given!r} is no line; give its number, counting from 1")
    return int(given)


def _time_unit(given: Any) -> str:
    from cosim.units import convert

    convert(1.0, str(given), "s")
    return str(given)


def _time_format(given: Any) -> str:
    if not re.fullmatch(r"(?:[^%]*%[aAbBdfHIjmMpSyYzZ])+[^%]*", str(given)):
        raise ValueError(f"{given!r} is no format; write it like %d/%m/%Y %H:%M:%S")
    return str(given)


def _time_zone(given: Any) -> str:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(str(given)).key
    except (KeyError, ValueError, OSError):
        raise ValueError(f"no time zone {given!r}; write it like Europe/Berlin or UTC") from None


def _span(given: Any) -> float:
    from cosim.units import parse_time

    if isinstance(given, list | dict) or not (seconds := float(parse_time(given))) > 0:
        raise ValueError(f"{given} is not a positive time; give one such as 10 min")
    return seconds


def _start(given: Any) -> float:
    from cosim.units import parse_time

    if isinstance(given, list | dict):
        raise ValueError(f"{given} is not a time; give one such as 195 d")
    return float(parse_time(given))


def _marks(given: Any) -> tuple[str, ...]:
    marks = given if isinstance(given, list | tuple) else [given]
    if any(isinstance(mark, bool | list | dict) for mark in marks):
        raise ValueError(f"{given!r} is no mark; give a number or a text, or a list of them")
    return tuple(str(mark).strip() for mark in marks)


def _setting(parse: Callable[[Any], Any], metavar: str, meaning: str, timed: bool = False) -> Any:
    types = (
        ["integer"] if metavar == "LINE" else ["string", "number", *["array"] * (parse is _marks)]
    )
    about = {"parse": parse, "metavar": metavar, "meaning": meaning, "timed": timed, "types": types}
    return field(default=None, metadata=about)


@dataclass(frozen=True)
class TableSettings:
    """What the user has said about a table. None leaves it to the file."""

    spelling: Spelling = "keyword"
    """How the caller writes a setting, for messages."""
    separator: str | None = _setting(
        _separator, "MARK", "What separates the cells: comma, semicolon, tab, space or a sign."
    )
    decimal_mark: str | None = _setting(
        _decimal_mark, "point|comma", "For columns whose own numbers do not show it."
    )
    sheet: str | None = _setting(str, "NAME", "The sheet of a workbook that has several tables.")
    header_row: int | None = _setting(_line, "LINE", "The line with the columns' names, from 1.")
    units_row: int | None = _setting(
        functools.partial(_line, lowest=0), "LINE", "The line with their units; 0 if there is none."
    )
    missing_value: tuple[str, ...] | None = _setting(
        _marks, "VALUE", "What stands for no value, such as -999; none if every number is real."
    )
    time: str | None = _setting(
        str, "COLUMN", "The column of times, where it is not found by itself.", timed=True
    )
    time_unit: str | None = _setting(
        _time_unit, "UNIT", "The unit of times that are numbers, such as ms.", timed=True
    )
    time_format: str | None = _setting(
        _time_format, "FORMAT", "How time stamps are written, such as %d/%m/%Y %H:%M.", timed=True
    )
    time_zone: str | None = _setting(
        _time_zone, "ZONE", "Where local time stamps were taken, such as Europe/Berlin.", timed=True
    )
    start_time: float | None = _setting(
        _start, "TIME", "The time in the table that counts as 0 s, such as 195 d.", timed=True
    )
    longest_gap: float | None = _setting(
        _span, "TIME", "The longest time without a value that may be bridged.", timed=True
    )

    @classmethod
    def of(cls, spelling: Spelling = "keyword", **given: Any) -> "TableSettings":
        """Checked settings, from values as users write them."""
        problems, parsed = Problems(), {}
        for name, value in given.items():
            if name not in SETTINGS:
                raise TypeError(f"no keyword {name!r}; a table has {', '.join(SETTINGS)}")
            if value is not None and value != ():
                with problems.at(cls(spelling).spelt(name)):
                    parsed[name] = SETTINGS[name]["parse"](value)
        problems.raise_any()
        return cls(spelling, **parsed)

    def spelt(self, name: str, value: str | int | None = None) -> str:
        """A setting, with or without a value, as the caller would write it."""
        if self.spelling == "option":
            name = f"--{name.replace('_', '-')}"
        if value is None:
            return {"key": f"`{name}`", "option": name, "keyword": f"{name}="}[self.spelling]
        if self.spelling == "keyword":
            return f"{name}={value!r}"
        spaces = " " * (self.spelling == "key")  # a shell needs quotes around them
        text = value if re.fullmatch(rf"[\w./+{spaces}-]+", str(value)) else repr(value)
        return f"`{name}: {text}`" if self.spelling == "key" else f"{name} {text}"


SETTINGS = {one.name: one.metadata for one in fields(TableSettings) if one.metadata}


def table_options(*, timed: bool = True) -> Callable[[Command], Command]:
    """Give a click command an option for each setting, or for those that need no time column.

    The command gets those that were given as `table_settings`, the keywords for `read_table`.
    """
    import click

    names = [name for name, about in SETTINGS.items() if timed or not about["timed"]]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathering(*arguments: Any, **options: Any) -> Any:
            given = {name: value for name in names if (value := options.pop(name))}
            return command(*arguments, table_settings={"spelling": "option", **given}, **options)

        for name in reversed(names):
            about, flag = SETTINGS[name], TableSettings("option").spelt(name)
            several = about["parse"] is _marks
            help_text = about["meaning"] + " Repeatable." * several
            click.option(flag, metavar=about["metavar"], help=help_text, multiple=several)(
                gathering
            )
        return gathering

    return decorate
