"""Which columns hold times, and in which unit, as far as their headings tell."""

import re

from cosim.tables.headings import Heading, loosely
from cosim.tables.unit_words import is_unit, meant

_SECONDS = "se[ck]s?|seconds?|sekunden?"
_TIME_UNITS = {
    "s": f"s|{_SECONDS}",
    "ms": f"ms|millis|(?:m|milli)(?:{_SECONDS})",
    "us": f"us|μs|micros|(?:u|μ|micro|mikro)(?:{_SECONDS})",
    "ns": f"ns|nanos|(?:n|nano)(?:{_SECONDS})",
    "min": "mins?|minute[sn]?",
    "h": "h|hrs?|hours?|stunden?",
    "d": "days|tage",
}
_TIME_WORD = r"(?:elapsed|sim|simulation|rel|relative|date)?time(?:stamp)?|zeit(?:stempel)?"
_TIME_WORD += r"|uhrzeit|temps|tiempo|tempo|时间|elapsed|xvalue|t"
_TIME_NAME = re.compile(
    rf"(?:{_TIME_WORD})(?:(?:in)?(?P<unit>{'|'.join(_TIME_UNITS.values())}))?"
    r"|seconds|minutes|hours|millis"
)
_DATE_PARTS = ("year|yr|yyyy|jahr", "month|mon?|mm|monat", "day|dd|tag|dayofmonth")
_DAY_NAME = r"(?:log|local|utc|mess)?dat(?:e|um)\w*|do[yw]|wochentag"
_DAY_NAME += r"|(?:test|week|julian|j)?day(?:of\w+|no|name)?"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY_CELL = re.compile(
    rf"(?i)20\d\d[01]\d[0-3]\d|[0-3]\d/[0-3]\d|\d\d?\W?{_MONTH}|{_MONTH}\W\d\d?"
    r"|(?:mon|tue|wed|thu|fri|sat|sun)(?:\w*day)?"
)


def date_columns(tops: dict[Heading, str], clock: Heading) -> list[Heading]:
    """Of columns and their first cells: year, month and day, or else one that tells the day."""
    year, month, day = (
        [one for one in tops if re.fullmatch(part, loosely(one.title))][:1] for part in _DATE_PARTS
    )
    if month and day:
        return year + month + day
    names = _DAY_NAME + "|tag" * ("zeit" in clock.title.lower())  # an English tag is a label
    named = [
        one for one in tops if re.fullmatch(names, loosely(one.title)) and ":" not in tops[one]
    ]
    shaped = [one for one, top in tops.items() if _DAY_CELL.fullmatch(top)]
    return sorted(named or shaped, key=lambda one: tops[one].isalpha())[:1]


def time_unit(text: str | None) -> str | None:
    """The unit of time that `text` is, if any. Here S is no siemens and Ms no megasecond."""
    return meant(loosely(text or ""), _TIME_UNITS) or (text if is_unit(text, "s") else None)


def _words(name: str) -> list[str]:
    """The words of time_ms, TimeMs and "Time (ms)", in lower case."""
    return [loosely(word) for word in re.split(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z\d])", name) if word]


def is_time_name(name: str) -> bool:
    """Whether a name says time and at most its unit, as Zeit and TimeMs do."""
    return _TIME_NAME.fullmatch(loosely(name)) is not None


def mentions_time(column: Heading) -> bool:
    """Whether a column might be a clock, as Time_slow, t2 and tb [s] might."""
    named = any(re.fullmatch(rf"(?:{_TIME_WORD})\d*", word) for word in _words(column.title))
    return bool(time_unit(column.unit) or (named and not column.unit))


def names_a_rate(name: str) -> bool:
    """Whether a name is a time's with at most a number or a rate: t2, Time_slow, time_10Hz."""
    return (
        re.fullmatch(rf"(?:{_TIME_WORD})\W*(?:\d*|fast|slow|\d+(?:ms|s|hz))\W*", loosely(name))
        is not None
    )


def time_unit_in_name(name: str) -> str | None:
    """The unit in the name of a time column. For Time_m and time_10ms it is none that is known."""
    if (found := _TIME_NAME.fullmatch(loosely(name))) and found["unit"] not in (None, "s"):
        return meant(found["unit"], _TIME_UNITS)
    *others, last = _words(name) or [""]
    if re.fullmatch(r"m|d|day|tag|std|ticks?|\d+[mu]?s", last) and others[-1:] != ["of"]:
        return last
    words = [last, *(word for word in others if len(word) > 1)]
    return next(filter(None, (meant(word, _TIME_UNITS) for word in words)), None)


def stems(columns: list[Heading]) -> dict[Heading, str]:
    """The columns that may be clocks, with what is left of Time_2, time.1 or time_speed."""
    found = {}
    for column, after in zip(columns, [*columns[1:], None], strict=True):
        stem = column.title
        if after and after.title in stem:
            channel = re.escape(after.title)
            stem = re.sub(rf"^{channel}[\W_]+|[\W_]+{channel}$", "", stem)
        stem = re.sub(r"[\W_]*\d+$", "", stem)
        # T [K] is no time, nor is t1 unless its unit says so.
        unstated = column.unit == "-" or not is_unit(column.unit)
        plain = unstated and (stem == column.title or not is_short(stem))
        if plain or time_unit(column.unit) or stem.lower() == "time":
            found[column] = stem
    return found


def is_short(name: str) -> bool:
    """Whether a name is t and at most a unit, which may as well be a temperature: T_min."""
    return re.match(r"(?i)t(?!ime|emp|iemp)", name) is not None


def clock_of(column: Heading, columns: list[Heading], clocks: list[Heading]) -> Heading | None:
    """The nearest clock before a channel, or after it if the table ends with one. None in doubt."""
    if len(clocks) == 1:
        return clocks[0]
    places = {clock.index for clock in clocks}
    order = columns[:: -1 if columns[-1].index in places and columns[0].index not in places else 1]
    at = order.index(column)
    own = next((place for place in range(at, -1, -1) if order[place].index in places), None)
    if own is None:
        return None
    # ETAS writes time, time, a, time, b. But time, time, a, b does not say which is whose.
    crowded = own > 0 and order[own - 1].index in places
    return (
        None
        if crowded and not any(one.index in places for one in order[own + 2 : own + 3])
        else order[own]
    )
