"""Binds the metrics, derived signals and plots of interfaces and scenarios to a run's signals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from cosim.errors import Problems, suggestion
from cosim.metrics import measures, scoring
from cosim.plan import Code, Metric, Panel, Series, Tracking
from cosim.scenario import schema
from cosim.scenario.document import Place
from cosim.scenario.quantities import amount_of, bounds_of, period_of, span_of
from cosim.units import (
    SAME,
    Unit,
    any_unit,
    conversion,
    difference_unit,
    parse_quantity,
    parse_unit,
    product,
    split_quantity,
)

MOST_PANELS = 8
"""Without plots of its own, a scenario shows this many of its signals."""

_OF_A_SIGNAL: dict[str, Callable[..., float | None]] = {
    "mean": measures.mean,
    "min": measures.minimum,
    "max": measures.maximum,
    "final": measures.final,
    "change": measures.change,
    "travel": measures.travel,
    "integral": measures.integral,
}
_RATIOS = ("mean_ratio", "integral_ratio")
_TRACKED = ("settling_time", "overshoot", "largest_drop", "mean_abs_error")
_AGAINST_A_SETPOINT = (*_TRACKED, "rms_error")
_KINDS = (*_OF_A_SIGNAL, *_RATIOS, *_AGAINST_A_SETPOINT, "time_beyond", "use", "track")
_DIFFERENCES = ("change", "travel", *_AGAINST_A_SETPOINT)
_SECOND = parse_unit("s")


class _LackingError(Exception):
    """The run has no such signal."""


@dataclass
class Analysis:
    """What is computed from the trace of one run."""

    units: dict[str, str]
    duration: Fraction
    load: Callable[[Any, Place], Code]
    series: list[Series] = field(default_factory=list)
    metrics: dict[str, Metric] = field(default_factory=dict)
    panels: list[Panel] = field(default_factory=list)
    lacking: dict[str, str] = field(default_factory=dict)
    """The signal that each of the scenario's own definitions lacks, by the definition's place."""
    used: set[str] = field(default_factory=set)

    def add(self, owners: Sequence[tuple[str, schema.Analysis, Place]], problems: Problems) -> None:
        """Bind the definitions of named interfaces, and then those of the nameless scenario."""
        for owner, definition, top in owners:
            for name, derived in definition.derived.items():
                self._try(owner, top / "derived" / name, problems, self._derive, name, derived)
        for owner, definition, top in owners:
            for key, entry in definition.metrics.items():
                place = top / "metrics" / key
                for name, single in _expanded(key, entry):
                    name = f"{owner}_{name}" if owner and name in self.metrics else name
                    self.metrics[name] = Metric(single.unit or "", None, single.better)
                    self._try(owner, place, problems, self._measure, name, single)
        for owner, definition, top in owners:
            for position, plot in enumerate(definition.plots):
                self._try(owner, top / "plots" / position, problems, self._plot, owner, plot)

    def _try(
        self, owner: str, place: Place, problems: Problems, bind: Callable[..., None], *what: Any
    ) -> None:
        with problems.at(place):
            try:
                bind(*what, place)
            except _LackingError as lacking:
                if not owner:
                    self.lacking[str(place)] = lacking.args[0]

    def _unit(self, signal: str) -> Unit | None:
        if signal not in self.units:
            raise _LackingError(signal)
        self.used.add(signal)
        return any_unit(self.units[signal]) if self.units[signal] else None

    def _derive(self, name: str, entry: schema.Derived, place: Place) -> None:
        if name in self.units:
            raise ValueError(f"{name!r} is a signal already; choose another name")
        if (entry.use is None) == (entry.moving_ratio is None):
            raise ValueError("a derived signal needs one kind; give `use` or `moving_ratio`")
        if entry.moving_ratio:
            window = float(period_of(entry.window, "the window"))
            unit, scale = self._ratio(*entry.moving_ratio)
            compute = scoring.Column(measures.moving_ratio, (*entry.moving_ratio, window), scale)
            self.units[name] = str(unit or "")
        else:
            for signal in entry.needs:
                self._unit(signal)
            compute = scoring.Column(scoring.users_column, (self.load(entry.use, place / "use"),))
            self.units[name] = entry.unit
        self.series.append(Series(name, compute))

    def _ratio(self, numerator: str, denominator: str) -> tuple[Unit | None, float]:
        """The unit of a ratio, and the factor that brings kW over W to 1."""
        above, below = self._unit(numerator), self._unit(denominator)
        if above is None or below is None:
            return None, 1.0
        ratio = product(above, below, -1)
        return (ratio, 1.0) if ratio.dimension else (parse_unit("1"), ratio.factor)

    def _measure(self, name: str, entry: schema.Metric, place: Place) -> None:
        kinds = [kind for kind in _KINDS if getattr(entry, kind) is not None]
        if len(kinds) != 1:
            found = f"has {' and '.join(kinds)}" if kinds else "has no kind"
            raise ValueError(f"the metric {found}; give it one of {', '.join(_KINDS)}")
        kind = kinds[0]
        if kind not in _AGAINST_A_SETPOINT and (entry.setpoint, entry.band) != (None, None):
            raise ValueError(f"`{kind}` takes no setpoint or band; remove them")
        function, arguments, natural, scale = self._function(kind, entry, place)
        difference = kind in _DIFFERENCES
        unit, to_unit = natural, SAME
        if entry.unit:
            unit = any_unit(entry.unit)
            to_unit = conversion(natural, unit, difference=difference) if natural else SAME
        to_unit = replace(to_unit, scale=to_unit.scale * scale)
        whole = (entry.start, entry.to) == (None, None)
        span = None if whole else span_of(entry, self.duration)
        lower = kind in (*_AGAINST_A_SETPOINT, "time_beyond", "travel")
        self.metrics[name] = Metric(
            str(unit or ""),
            scoring.Measure(function, arguments, span, to_unit),
            entry.better or ("lower" if lower else None),
            entry.description,
            difference,
            None if entry.tolerance is None else amount_of(entry.tolerance, unit),
            arguments[0] if kind == "settling_time" else None,
        )

    def _function(
        self, kind: str, entry: schema.Metric, place: Place
    ) -> tuple[Callable[..., float | None], tuple[Any, ...], Unit | None, float]:
        """A metric's function, its arguments, the unit of its result, and a factor on that."""
        subject = getattr(entry, kind)
        if kind == "use":
            for signal in entry.needs:
                self._unit(signal)
            self.used.update(() if entry.needs else self.units)
            return scoring.users_number, (self.load(subject, place / "use"),), None, 1.0
        if kind == "time_beyond":
            limits = {name: bounds_of(one, self._unit(name)) for name, one in subject.items()}
            return measures.time_beyond, (limits,), _SECOND, 1.0
        if kind in _RATIOS:
            return getattr(measures, kind), tuple(subject), *self._ratio(*subject)
        unit = self._unit(subject)
        result = difference_unit(unit) if unit and kind in _DIFFERENCES else unit
        if unit and kind == "integral":
            result = product(unit, _SECOND, 1)
        if kind in _OF_A_SIGNAL:
            return _OF_A_SIGNAL[kind], (subject,), result, 1.0
        tracking = self._tracking(kind, subject, unit, entry)
        return (
            getattr(measures, kind),
            (tracking,),
            _SECOND if kind == "settling_time" else result,
            1.0,
        )

    def _tracking(
        self, kind: str, signal: str, unit: Unit | None, entry: schema.Metric
    ) -> Tracking:
        if entry.setpoint is None and kind != "largest_drop":
            raise ValueError("there is no `setpoint`; give a signal or a value")
        if entry.band is None and kind == "settling_time":
            raise ValueError("there is no `band`; give the distance that counts as settled")
        setpoint = entry.setpoint or 0
        if isinstance(setpoint, str) and (setpoint in self.units or not _is_quantity(setpoint)):
            setpoint = self._in_unit(setpoint, unit)
        else:
            setpoint = parse_quantity(setpoint, unit)
        return Tracking(signal, setpoint, amount_of(entry.band or 0, unit))

    def _in_unit(self, signal: str, unit: Unit | None) -> str:
        """The column that holds `signal` in `unit`. It is derived if need be."""
        own = self._unit(signal)
        if own is None or unit is None or (way := conversion(own, unit)) == SAME:
            return signal
        if (name := f"{signal}_in_{unit}") not in self.units:
            self.units[name] = str(unit)
            self.series.append(
                Series(name, scoring.Column(scoring.converted, (signal, way)), signal)
            )
        return name

    def _plot(self, owner: str, plot: schema.Plot, _: Place) -> None:
        signals = [signal for signal in plot.signals if signal in self.units or not owner]
        if not signals:
            return
        units = [self._unit(signal) for signal in signals]
        settling = f"{owner}_{plot.settling}"
        settling = settling if settling in self.metrics else plot.settling or ""
        if settling and settling not in self.metrics:
            raise ValueError(f"no metric {settling!r}; {suggestion(settling, self.metrics)}")
        marked = settling if settling and self.metrics[settling].tracking else None
        limits = tuple(parse_quantity(limit, units[0]) for limit in plot.limits)
        self.panels.append(Panel(plot.title, tuple(signals), marked, limits))


def _is_quantity(text: str) -> bool:
    try:
        split_quantity(text)
    except ValueError:
        return False
    return True


def _expanded(name: str, entry: schema.Metric) -> Iterator[tuple[str, schema.Metric]]:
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
