"""Binds the metrics, derived signals and plots of interfaces and scenarios to a run's signals."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, NamedTuple

from cosim.errors import Problems, suggestion
from cosim.metrics import measures, ratios, responses
from cosim.metrics.reduction import Moving, Reduction, Rowwise
from cosim.plan import Code, DerivedSignal, Metric, Panel, Tracking
from cosim.plan.job import Measure
from cosim.plan.view import Alias
from cosim.scenario.linking.kinds import Kinds
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.quantities import amount_of, bounds_of, period_of, span_of, time_of
from cosim.scenario.reading.schema.base import Span
from cosim.units import (
    SAME,
    Unit,
    any_unit,
    conversion,
    difference_unit,
    is_known,
    parse_quantity,
    parse_unit,
    product,
    split_quantity,
)

MOST_PANELS = 8
"""Without plots of its own, a scenario shows this many of its signals."""

_OF_A_SIGNAL: dict[str, Reduction] = {
    "mean": measures.mean,
    "min": measures.minimum,
    "max": measures.maximum,
    "final": measures.final,
    "change": measures.change,
    "travel": measures.travel,
    "integral": measures.integral,
}
_LIKE_THE_SIGNAL = ("mean", "min", "max", "final")
_RATIOS = ("mean_ratio", "integral_ratio")
_BY_EVENT = ("settling_time", "overshoot", "largest_drop")
_TRACKED = (*_BY_EVENT, "mean_abs_error")
_AGAINST_A_SETPOINT = (*_TRACKED, "rms_error")
_KINDS = (
    *_OF_A_SIGNAL,
    *_RATIOS,
    *_AGAINST_A_SETPOINT,
    "total_integral",
    "time_beyond",
    "use",
    "track",
)
_DIFFERENCES = ("change", "travel", *_AGAINST_A_SETPOINT)
_SECOND, _PURE = parse_unit("s"), parse_unit("1")


class _LackingError(Exception):
    """The run has no such signal."""


class Owner(NamedTuple):
    """Whose definitions these are: a named interface's, or the nameless scenario's."""

    name: str
    definition: schema.AnalysisKeys
    top: Place
    aliases: tuple[Alias, ...] = ()
    """What its functions know under another name, or in another unit."""


@dataclass
class Analysis:
    """What is computed from the trace of one run."""

    units: dict[str, str]
    duration: Fraction
    load: Callable[[Any, Place], Code]
    series: list[DerivedSignal] = field(default_factory=list)
    metrics: dict[str, Metric] = field(default_factory=dict)
    panels: list[Panel] = field(default_factory=list)
    lacking: dict[str, str] = field(default_factory=dict)
    """The signal that each of the scenario's own definitions lacks, by the definition's place."""
    used: set[str] = field(default_factory=set)
    exact_units: dict[str, Unit | None] = field(default_factory=dict)
    """The units of signals whose spelling does not say all, such as that K is a difference."""
    kinds: Kinds = field(default_factory=Kinds)
    _place: Place | None = None
    """That of the definition in hand."""
    _unseen: list[str] = field(default_factory=list)
    """The signals that the definition in hand lacks."""
    _aliases: tuple[Alias, ...] = ()
    """Those of its owner."""

    def add(self, owners: Sequence[Owner], problems: Problems) -> None:
        """Bind the definitions of named interfaces, and then those of the nameless scenario."""
        for owner in owners:
            for name, derived in owner.definition.derived.items():
                self._try(
                    owner, owner.top / "derived" / name, problems, self._derive, name, derived
                )
        entries = {}
        for owner in owners:
            definition, top = owner.definition, owner.top
            for key, entry in definition.metrics.items():
                for name, single in _expanded(key, entry):
                    name = f"{owner.name}_{name}" if owner.name and name in self.metrics else name
                    entries[name] = owner, single, top / "metrics" / key
                    self._add_metric(name, *entries[name], problems)
            for name, span, place in _in_expect(definition, top):
                if name in entries and (span.start, span.to) != (None, None):
                    definer, single, defined = entries[name]
                    ends = {"start": span.start, "to": span.to}
                    given = {key: end for key, end in ends.items() if end is not None}
                    part = single.model_copy(update=given)
                    with problems.at(place):
                        self._span(next(iter(_kinds(part)), ""), part)
                        self._add_metric(narrowed(name, span), definer, part, defined, problems)
            for name, expected, place in _in_expect(definition, top):
                with problems.at(place):
                    if name in entries:
                        self._judge(name, entries[name][1], expected, place)
        for owner in owners:
            for position, plot in enumerate(owner.definition.plots):
                place = owner.top / "plots" / position
                self._try(owner, place, problems, self._plot, owner.name, plot)

    def _judge(
        self, name: str, entry: schema.MetricEntry, expected: schema.Range, place: Place
    ) -> None:
        """The bounds on a metric are bounds on its signal, if it is of the same kind."""
        metric, kind = self.metrics[name], next(iter(_kinds(entry)), "")
        for bound in (expected.min, expected.max) if metric.compute and metric.unit else ():
            stated = any_unit(entry.unit) if entry.unit else None
            unit = self._unit(getattr(entry, kind)) if kind in _LIKE_THE_SIGNAL else None
            if unit is None and not metric.difference:
                self.kinds.meet(name, stated, bound, place, metric=True)
            elif unit and not (stated and (stated.difference or stated.level)):
                self.kinds.meet(getattr(entry, kind), unit, bound, place)

    def _beside(self, signal: str, *others: object) -> Unit | None:
        """The unit of a signal that is held against, or converted to, quantities or units."""
        unit = self._unit(signal)
        for other in others:
            self.kinds.meet(signal, unit, other, self._place)
        return unit

    def _add_metric(
        self, name: str, owner: Owner, entry: schema.MetricEntry, place: Place, problems: Problems
    ) -> None:
        self.metrics[name] = Metric(entry.unit or "", None, entry.better)
        self._try(owner, place, problems, self._measure, name, entry)

    def _try(
        self, owner: Owner, place: Place, problems: Problems, bind: Callable[..., None], *what: Any
    ) -> None:
        self._unseen, self._place, self._aliases = [], place, owner.aliases
        with problems.at(place):
            try:
                bind(*what, place)
            except _LackingError as lacking:
                self._unseen.append(lacking.args[0])
        if self._unseen and not owner.name:
            self.lacking[str(place)] = self._unseen[0]

    def _unit(self, signal: str) -> Unit | None:
        if signal not in self.units:
            raise _LackingError(signal)
        self.used.add(signal)
        spelling = self.units[signal]
        return self.exact_units.get(signal) or (any_unit(spelling) if spelling else None)

    def _derive(self, name: str, entry: schema.Derived, place: Place) -> None:
        if name in self.units:
            raise ValueError(f"{name!r} is a signal already; choose another name")
        if (entry.use is None) == (entry.moving_ratio is None):
            raise ValueError("a derived signal needs one kind; give `use` or `moving_ratio`")
        if entry.moving_ratio:
            window = float(period_of(entry.window, "the window"))
            unit, scale = self._ratio(*entry.moving_ratio)
            pair, moving = tuple(entry.moving_ratio), Moving(ratios.MovingRatio)
            series = DerivedSignal(name, moving, pair, (*pair, window), scale)
            self.units[name] = str(unit or "")
        else:
            for signal in entry.needs:
                self._unit(signal)
            function = self.load(entry.use, place / "use")
            series = DerivedSignal(name, function, tuple(entry.needs), aliases=self._aliases)
            self.exact_units[name] = any_unit(entry.unit) if entry.unit else None
            self.units[name] = str(self.exact_units[name] or "")
        self.series.append(series)

    def _ratio(self, numerator: str, denominator: str) -> tuple[Unit | None, float]:
        """The unit of a ratio, and the factor that brings kW over W to 1."""
        above, below = self._unit(numerator), self._unit(denominator)
        if above is None or below is None:
            return None, 1.0
        for signal, unit in (numerator, above), (denominator, below):
            if unit.offset and not unit.difference:
                raise ValueError(
                    f"{signal} is in {unit}, whose zero is not absolute, so a ratio means nothing; "
                    "convert it under `signals` first"
                )
        ratio = product(above, below, -1)
        return (ratio, 1.0) if ratio.dimension else (parse_unit("1"), ratio.factor)

    def _measure(self, name: str, entry: schema.MetricEntry, place: Place) -> None:
        kinds = _kinds(entry)
        if len(kinds) != 1:
            found = f"has {' and '.join(kinds)}" if kinds else "has no kind"
            raise ValueError(f"the metric {found}; give it one of {', '.join(_KINDS)}")
        kind = kinds[0]
        if kind not in _AGAINST_A_SETPOINT and (entry.setpoint, entry.band) != (None, None):
            raise ValueError(f"`{kind}` takes no setpoint or band; remove them")
        span = self._span(kind, entry)
        measure, natural, scale = self._function(kind, entry, span, place)
        difference = kind in _DIFFERENCES
        unit, to_unit = natural, SAME
        if entry.unit:
            unit = any_unit(entry.unit)
            if kind in _LIKE_THE_SIGNAL:
                self._beside(getattr(entry, kind), unit)
            counted = self._unit(entry.integral) if entry.integral else natural
            is_label = counted == _PURE and not is_known(unit)  # such as count, or COP
            if natural and not is_label:
                to_unit = conversion(natural, unit, difference=difference)
        difference |= any(one and one.difference for one in (natural, unit))
        to_unit = replace(to_unit, scale=to_unit.scale * scale)
        lower = kind in (*_AGAINST_A_SETPOINT, "time_beyond", "travel")
        self.metrics[name] = Metric(
            str(unit or ""),
            replace(measure, span=span and _as_typed(entry), to_unit=to_unit),
            entry.better or ("lower" if lower else None),
            entry.description,
            difference,
            None if entry.tolerance is None else amount_of(entry.tolerance, unit),
            measure.arguments[0] if kind == "settling_time" else None,
        )

    def _span(self, kind: str, entry: schema.MetricEntry) -> tuple[float, float] | None:
        if (entry.start, entry.to) == (None, None):
            return None
        start, stop = span_of(entry, self.duration)
        if start == min(stop, self.duration) and kind not in ("mean", "min", "max", "final", "use"):
            raise ValueError(
                f"`{kind}` needs a stretch of time, and only the instant at {start:g} s lies "
                "between `from` and `to`; move them apart, within the run"
            )
        return start, stop

    def _function(
        self, kind: str, entry: schema.MetricEntry, span: tuple[float, float] | None, place: Place
    ) -> tuple[Measure, Unit | None, float]:
        """How a metric is computed, the unit of its result, and a factor on that."""
        subject = getattr(entry, kind)
        start, stop = span or (0.0, float(self.duration))
        if kind == "use":
            for signal in entry.needs:
                self._unit(signal)
            self.used.update(() if entry.needs else self.units)
            function = self.load(subject, place / "use")
            return Measure(function, tuple(entry.needs), aliases=self._aliases), None, 1.0
        if kind == "total_integral":
            return self._total_integral(subject, entry.unit), None, 1.0
        if kind == "time_beyond":
            return self._time_beyond(subject), _SECOND, 1.0
        if kind in _RATIOS:
            pair = tuple(subject)
            return Measure(getattr(ratios, kind), pair, pair), *self._ratio(*subject)
        unit = self._unit(subject)
        result = difference_unit(unit) if unit and kind in _DIFFERENCES else unit
        if unit and kind == "integral":
            result = product(unit, _SECOND, 1)
        if kind in _OF_A_SIGNAL:
            instant = kind == "mean" and start == min(stop, self.duration)
            return (
                Measure(_OF_A_SIGNAL["final" if instant else kind], (subject,), (subject,)),
                result,
                1.0,
            )
        tracking = self._tracking(kind, subject, unit, entry)
        needs = tuple(one for one in (subject, tracking.setpoint) if isinstance(one, str))
        if kind in _BY_EVENT:
            measure = Measure(getattr(responses, kind), needs, (tracking, start))
        else:
            measure = Measure(getattr(measures, kind), needs, (tracking,))
        return measure, _SECOND if kind == "settling_time" else result, 1.0

    def _total_integral(self, signals: Sequence[str], spelling: str | None) -> Measure:
        """It adds up those signals that the run has, each from its own unit."""
        if not (signals and spelling):
            raise ValueError("a total needs its signals and its `unit`; give both")
        total, weights, caveats = any_unit(spelling), {}, []
        self._unseen += [signal for signal in signals if signal not in self.units]
        for signal in (one for one in signals if one in self.units):
            if (unit := self._unit(signal)) is None:
                weights[signal] = 1 / total.factor
                caveats.append(f"it takes {signal}, which has no unit, to be in SI units")
            else:
                try:
                    weights[signal] = conversion(product(unit, _SECOND, 1), total).scale
                except ValueError:
                    raise ValueError(
                        f"{signal} is in {unit}, which does not add up to {total}; "
                        "state its unit in its plant file, or map it to another signal"
                    ) from None
        if not weights:
            raise _LackingError(signals[0])
        needs, caveat = tuple(weights), "; ".join(caveats)
        return Measure(measures.total_integral, needs, tuple(weights.items()), caveat=caveat)

    def _time_beyond(self, ranges: Mapping[str, schema.Range]) -> Measure:
        """It counts the limits of those signals that the run has."""
        unseen = [signal for signal in ranges if signal not in self.units]
        if len(unseen) == len(ranges):
            raise _LackingError(unseen[0]) if unseen else ValueError("name a signal and its range")
        limits = {
            signal: bounds_of(one, self._beside(signal, one.min, one.max))
            for signal, one in ranges.items()
            if signal not in unseen
        }
        if open_ended := [name for name, ends in limits.items() if ends == (-math.inf, math.inf)]:
            raise ValueError(f"{open_ended[0]} has no limit; give it a `min` or a `max`")
        self._unseen += unseen
        caveat = f"it counts {_and(limits)} only, since this run lacks {_and(unseen)}"
        caveat = caveat if unseen else ""
        return Measure(measures.time_beyond, tuple(limits), tuple(limits.items()), caveat=caveat)

    def _tracking(
        self, kind: str, signal: str, unit: Unit | None, entry: schema.MetricEntry
    ) -> Tracking:
        if (entry.setpoint, entry.band) == (None, None) and kind == "largest_drop":
            # Its signal's settling time tells when an event is over.
            known = (metric.tracking for metric in self.metrics.values() if metric.tracking)
            return next((one for one in known if one.signal == signal), Tracking(signal, 0.0, 0.0))
        if entry.setpoint is None and kind != "largest_drop":
            raise ValueError("there is no `setpoint`; give a signal or a value")
        if entry.band is None and kind == "settling_time":
            raise ValueError("there is no `band`; give the distance that counts as settled")
        setpoint = entry.setpoint or 0
        if isinstance(setpoint, str) and (setpoint in self.units or not _is_quantity(setpoint)):
            setpoint = self._in_unit(setpoint, signal)
        else:
            setpoint = parse_quantity(setpoint, self._beside(signal, setpoint))
        return Tracking(signal, setpoint, amount_of(entry.band or 0, unit))

    def _in_unit(self, signal: str, like: str) -> str:
        """The column that holds `signal` in the unit of `like`."""
        own = self._beside(signal, self._unit(like))
        return self.in_unit(signal, self._beside(like, own))

    def in_unit(self, signal: str, unit: Unit | None) -> str:
        """The column that holds `signal` in `unit`. It is derived if need be."""
        own = self._unit(signal)
        if own is None or unit is None or (way := conversion(own, unit)) == SAME:
            return signal
        if (name := f"{signal}_in_{unit}") not in self.units:
            self.units[name], self.exact_units[name] = str(unit), unit
            convert = Rowwise(measures.converted)
            self.series.append(
                DerivedSignal(name, convert, (signal,), (signal, way), copy_of=signal)
            )
        return name

    def _plot(self, owner: str, plot: schema.Plot, _: Place) -> None:
        signals = [signal for signal in plot.signals if signal in self.units or not owner]
        if not signals:
            return
        units = [self._unit(signal) for signal in signals]
        alike = [bool(one and units[0] and one.dimension == units[0].dimension) for one in units]
        signals = [  # they share one axis
            self._in_unit(signal, signals[0]) if converts else signal
            for signal, converts in zip(signals, alike, strict=True)
        ]
        settling = f"{owner}_{plot.settling}"
        settling = settling if settling in self.metrics else plot.settling or ""
        if settling and settling not in self.metrics:
            raise ValueError(f"no metric {settling!r}; {suggestion(settling, self.metrics)}")
        marked = settling if settling and self.metrics[settling].tracking else None
        unit = self._beside(signals[0], *plot.limits)
        limits = tuple(parse_quantity(limit, unit) for limit in plot.limits)
        self.panels.append(Panel(plot.title, tuple(signals), marked, limits))


def _as_typed(span: Span) -> tuple[float, float]:
    """Negative times stay so, since a run may end before its duration."""
    return float(time_of(span.start or 0)), math.inf if span.to is None else float(time_of(span.to))


def narrowed(name: str, span: Span) -> str:
    """The name of the metric that an entry of `expect` judges, with its `from` and `to`."""
    ends = ("from", span.start), ("to", span.to)
    said = (f"{key} {float(time_of(end)):.10g} s" for key, end in ends if end is not None)
    return " ".join([name, *said])


def _in_expect(
    definition: schema.AnalysisKeys, top: Place
) -> Iterator[tuple[str, schema.Expected, Place]]:
    expect = definition.expect if isinstance(definition, schema.ScenarioFile) else {}
    for controller, entries in expect.items():
        for name, entry in entries.items():
            yield name, entry, top / "expect" / controller / name


def _kinds(entry: schema.MetricEntry) -> list[str]:
    return [kind for kind in _KINDS if getattr(entry, kind) is not None]


def _and(names: Iterable[str]) -> str:
    return " and ".join(names)


def _is_quantity(text: str) -> bool:
    try:
        split_quantity(text)
    except ValueError:
        return False
    return True


def _expanded(name: str, entry: schema.MetricEntry) -> Iterator[tuple[str, schema.MetricEntry]]:
    if entry.track is None:
        yield name, entry
    for kind in _TRACKED if entry.track else ():
        yield f"{name}_{kind}", entry.model_copy(update={"track": None, kind: entry.track})


def default_panels(
    panels: Sequence[Panel], metrics: Mapping[str, Metric], signals: Sequence[str]
) -> tuple[Panel, ...]:
    """`panels`, and one for each tracked signal that they leave out; without any, the first few."""
    shown = {signal for panel in panels for signal in panel.signals}
    added = {
        metric.tracking.signal: Panel(metric.tracking.signal, (metric.tracking.signal,), name)
        for name, metric in metrics.items()
        if metric.tracking and metric.tracking.signal not in shown
    }
    if panels:
        return (*panels, *added.values())
    plain = [Panel(signal, (signal,)) for signal in signals if signal not in added]
    return (*added.values(), *plain)[:MOST_PANELS]
