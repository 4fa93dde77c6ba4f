"""Follows one requirement through the blocks of a run, and assesses it at the end."""

import copy
import math
from dataclasses import replace

import numpy as np

from cosim.formula.margins import HAIR, Slack, slack_of
from cosim.metrics.at_once import between
from cosim.metrics.measures import ends_of
from cosim.metrics.requirements.stretches import Stretches
from cosim.metrics.requirements.table_rows import TableRows
from cosim.metrics.requirements.windows import Readings, Window, Windows
from cosim.plan.requirement import Condition, Requirement
from cosim.trace import Array, Assessment, Trace

FAR = 1e9
"""The guide of a run in which something that is only true or false kept a violation away."""


class Monitor:
    """Where a value is NaN, it is missed if no value would help, and met if none would harm."""

    def __init__(self, requirement: Requirement, end: float, rows: TableRows | None = None) -> None:
        assert requirement.condition
        self._rows = rows
        self._requirement, self._condition, self._end = requirement, requirement.condition, end
        start, stop = (time + end if time < 0 else time for time in requirement.span)
        self._start, self._stop = max(start, 0.0), stop
        self._latest: float | None = None
        self._certain = Stretches(requirement)
        self._possible: Stretches | None = None
        """If every NaN were against the requirement."""
        self._first_gap = math.nan
        self._windows = Windows(requirement)
        self._worst: tuple[float, int] | None = None
        """The most by which all was not well throughout a window, and the comparison's position."""
        self._nearest = math.inf
        """How near a further `when` came to going unanswered, or a count to going up."""
        self._turns, self._size = np.empty(0), 0.0

    def add(self, block: Trace) -> None:
        """Take the next instants, of which the first is the last of the block before."""
        requirement = self._requirement
        if self._start > self._stop:  # one of them counts from an end that came early
            return
        block = self._rows.added_to(block) if self._rows else block
        part = between(block, self._start, math.inf if requirement.when else self._stop)
        if not requirement.when and self._stop < math.inf:
            part = _before_step(part, requirement.signals, self._stop)
        if not len(part := part.part(slice(self._latest is not None, None))):
            return
        time, self._latest = part.time, float(part.time[-1])
        slack, unit = _evaluated(self._condition, part)
        amiss = slack.negated() if requirement.wanted else slack
        due = Slack(*[np.broadcast_to(np.inf, len(time))] * 2)
        if requirement.when:
            ends = _evaluated(requirement.when, part)[0]
            due = Slack(*(np.where(time <= self._stop, end, -np.inf) for end in ends))
        gaps = ((amiss.low > 0) != (amiss.high > 0)) | ((due.low > 0) != (due.high > 0))
        if self._possible is None and gaps.any():
            self._possible, self._first_gap = copy.copy(self._certain), time[gaps.argmax()]
        for stretches, bad, asked in zip((self._certain, self._possible), amiss, due, strict=True):
            if stretches:
                stretches.add(time, (bad > 0) & (asked > 0), bad < 0 if requirement.when else None)
        for window in self._windows.add(Readings(time, amiss.low, unit, due.low)):
            self._take(window)

    def _take(self, window: Window, *, whole: bool = True) -> None:
        least, due = window.least, window.readings.due[: len(window.least)]
        if len(rows := np.flatnonzero((due > 0) & (whole | (least < 0)))):
            row = int(rows[least[rows].argmax()])
            if self._worst is None or least[row] > self._worst[0]:
                self._worst = float(least[row]), window.unit_at(row)
        if self._requirement.most is not None:
            self._note_turns(least)
        elif self._requirement.when:
            spare = np.where(np.isfinite(least), np.maximum(-least, 0), 0)
            self._nearest = float((spare - due)[due < 0].min(initial=self._nearest))

    def _note_turns(self, values: Array) -> None:
        """A peak that stayed false, or a dip that stayed true, was nearly one more."""
        values = np.append(self._turns, values[np.isfinite(values)])
        values = values[np.diff(values, prepend=np.nan) != 0]
        self._turns, rises = values[-2:], np.diff(values) > 0
        turns = (rises[:-1] != rises[1:]) & (rises[:-1] == (values[1:-1] < 0))
        self._nearest = float(np.abs(values[1:-1][turns]).min(initial=self._nearest))
        self._size = float(np.abs(values).max(initial=self._size))

    def assessment(self) -> Assessment:
        """The verdict on all that was added."""
        if self._latest is None:
            return Assessment(None, remark=f"the run ended at {self._end:g} s, before its time")
        for window in self._windows.flush(whole=True):
            self._take(window)
        if self._requirement.when and self._worst is None:  # an answer counts before its deadline
            for window in self._windows.flush(whole=False):
                self._take(window, whole=False)
        for stretches in filter(None, (self._certain, self._possible)):
            stretches.close(self._latest)
        first = self._certain.first_violation
        margin, unit, guide = self._margin()
        if first is not None:
            margin, violations = min(margin, -HAIR), self._certain.violations()
            return Assessment(False, margin, unit, first, violations, min(guide, -HAIR))
        margin, guide = (x if x > HAIR else 0.0 for x in (margin, min(guide, FAR)))
        if why := self._why_untested():
            return Assessment(None, guide=guide, remark=why)
        return Assessment(True, margin, unit, guide=guide, remark=self._left_open())

    def _margin(self) -> tuple[float, str, float]:
        """The margin, its unit and the guide."""
        requirement, stretches = self._requirement, self._certain
        worst, position = self._worst or (-math.inf, 0)
        if requirement.most is not None:
            margin = float(requirement.most - stretches.count)
            if stretches.count:
                near = min(self._nearest / (self._size or 1), 1)
            else:
                near = 1 - 1 / (1 + abs(worst))
            return margin, "", margin + 0.49 * (stretches.spread + near)
        if math.isfinite(worst):
            return -worst, self._condition.units[position], min(-worst, self._nearest)
        spare = round(requirement.allowed - stretches.longest, 9)
        is_far = worst < 0 and not stretches.longest
        return spare, "s", min(FAR if is_far else spare, self._nearest)

    def _why_untested(self) -> str:
        requirement, since = self._requirement, self._certain.open_since
        if self._possible and self._possible.first_violation is not None:
            return (
                f"a condition has no value (NaN) at {self._first_gap:g} s; leave such times out "
                "with `from`, or with a guard such as `power > 0 W and ...`"
            )
        if self._end < self._stop < math.inf:
            return f"the run ended at {self._end:g} s, before its `to` at {self._stop:g} s"
        if self._worst is not None:
            return ""
        if not requirement.when:
            return f"the run ended at {self._end:g} s, before its `for` could pass"
        return "its `when` never happened" if since is None else self._left_open()

    def _left_open(self) -> str:
        requirement, since = self._requirement, self._certain.open_since
        if since is not None and requirement.when:
            return f"the deadline for its `when` at {since:g} s is past the end of the run"
        if since is not None and requirement.most is None:
            return f"a stretch from {since:g} s was cut off before its `for` had passed"
        if (seen := min(self._stop, self._end) - self._start) < requirement.per < math.inf:
            return f"it was counted over {seen:g} s, which is less than its `per`"
        return ""


def _evaluated(condition: Condition, block: Trace) -> tuple[Slack, Array]:
    """Its slack, and at each instant the position of the comparison that gives it."""
    columns = [block[signal] for signal in (*condition.signals, "time")]
    slack, sizes = slack_of(condition.code, columns, condition.scales)
    if len(set(condition.units)) < 2:
        return slack, np.zeros(len(block))
    return slack, np.argmax([(x == abs(slack.low)) | (x == abs(slack.high)) for x in sizes], axis=0)


def _before_step(part: Trace, signals: tuple[str, ...], stop: float) -> Trace:
    """As for metrics, an input's step at `to` belongs to what comes after."""
    is_jump = part.ends_on_step or stop in part.jumps.get("time", ())
    if not (is_jump and len(part) > 1 and part.time[-1] == stop):
        return part
    held = {one: np.append(part[one][:-1], ends_of(part, one)[1][-1]) for one in signals}
    return replace(part, columns={**part.columns, **held})
