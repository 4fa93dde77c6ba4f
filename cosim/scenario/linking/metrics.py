"""Turns an entry under `metrics` into what computes it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from cosim.metrics import measures, ratios, responses
from cosim.metrics.reduction import Reduction
from cosim.plan import Metric, Tracking
from cosim.plan.job import Measure
from cosim.plan.view import Alias
from cosim.scenario.linking.columns import Columns, Label, LackingError
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.quantities import bounds_of, margin_of, span_of, time_of
from cosim.scenario.reading.symbols import check_no_string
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

_OF_A_SIGNAL: dict[str, Reduction] = {
    "mean": measures.mean,
    "min": measures.minimum,
    "max": measures.maximum,
    "final": measures.final,
    "change": measures.change,
    "travel": measures.travel,
    "integral": measures.integral,
}
LIKE_THE_SIGNAL = ("mean", "min", "max", "final")
RATIOS = ("mean_ratio", "integral_ratio")
_BY_EVENT = ("settling_time", "overshoot", "largest_drop")
_TRACKED = (*_BY_EVENT, "mean_abs_error")
_AGAINST_A_SETPOINT = (*_TRACKED, "rms_error")
OF_ONE_SIGNAL = (*_OF_A_SIGNAL, *_AGAINST_A_SETPOINT, "track")
_KINDS = (*OF_ONE_SIGNAL, *RATIOS, "total_integral", "time_beyond", "formula", "use")
_DIFFERENCES = ("change", "travel", *_AGAINST_A_SETPOINT)
_SECOND, _PURE = parse_unit("s"), parse_unit("1")


def expanded(name: str, entry: schema.MetricEntry) -> Iterator[tuple[str, schema.MetricEntry]]:
    """The entry, or the four that a `track` stands for."""
    if entry.track is None:
        yield name, entry
    for kind in _TRACKED if entry.track else ():
        yield f"{name}_{kind}", entry.model_copy(update={"track": None, kind: entry.track})


def kind_of(entry: schema.MetricEntry) -> str:
    """The key that says what is computed."""
    kinds = [kind for kind in _KINDS if getattr(entry, kind) is not None]
    if len(kinds) != 1:
        found = f"has {' and '.join(kinds)}" if kinds else "has no kind"
        raise ValueError(f"the metric {found}; give it one of {', '.join(_KINDS)}")
    kind = kinds[0]
    if kind not in _AGAINST_A_SETPOINT and (entry.setpoint, entry.band) != (None, None):
        raise ValueError(f"`{kind}` takes no setpoint or band; remove them")
    if kind != "use" and entry.options:
        raise ValueError("only a function, named by `use`, takes `options`; remove them")
    if kind != "formula" and entry.convert is not None:
        raise ValueError("only a `formula` takes `convert`; remove it")
    return kind


def stretch_of(entry: schema.MetricEntry, columns: Columns) -> tuple[float, float]:
    """The times between which a metric is taken, in a run that lasts its whole duration."""
    start, stop = span_of(entry, columns.duration)
    kind, stop = kind_of(entry), min(stop, float(columns.duration))
    if start == stop and kind not in (*LIKE_THE_SIGNAL, "formula", "use"):
        raise ValueError(
            f"`{kind}` needs a stretch of time, and only the instant at {start:g} s lies "
            "between `from` and `to`; move them apart, within the run"
        )
    return start, stop


@dataclass
class MetricLinker:
    """Links one entry to the columns of a run."""

    entry: schema.MetricEntry
    place: Place
    columns: Columns
    aliases: tuple[Alias, ...]
    earlier: Mapping[str, Metric]
    unseen: list[str] = field(default_factory=list)
    """The signals that it names, and does without."""

    def metric(self) -> Metric:
        """`LackingError` if the run has too few of its signals."""
        entry, kind = self.entry, kind_of(self.entry)
        measure, natural, scale = self._measure(kind)
        check_no_string(() if kind == "use" else measure.needs, self.columns.symbols)
        difference = kind in _DIFFERENCES
        unit, to_unit = any_unit(entry.unit) if entry.unit else natural, SAME
        if entry.unit and unit:
            if kind in LIKE_THE_SIGNAL:
                self.columns.beside(getattr(entry, kind), self.place, unit)
            counted = self.columns.unit(entry.integral) if entry.integral else natural
            self.columns.labels += self._labels(kind, unit)
            if natural and (counted != _PURE or is_known(unit)):  # or else it is a word, as COP is
                to_unit = conversion(natural, unit, difference=difference)
        if (entry.start, entry.to) != (None, None):  # a negative time counts from the real end
            stop = math.inf if entry.to is None else float(time_of(entry.to))
            measure = replace(measure, span=(float(time_of(entry.start or 0)), stop))
        lower = kind in (*_AGAINST_A_SETPOINT, "time_beyond", "travel")
        return Metric(
            str(unit or ""),
            replace(measure, to_unit=replace(to_unit, scale=to_unit.scale * scale)),
            entry.better or ("lower" if lower else None),
            entry.description,
            difference or any(one and one.difference for one in (natural, unit)),
            None if entry.tolerance is None else margin_of(entry.tolerance, unit),
            measure.arguments[0] if kind == "settling_time" else None,
        )

    def _labels(self, kind: str, unit: Unit) -> Iterator[Label]:
        """What a signal has to be in, for the result to be in `unit`."""
        subject, place = getattr(self.entry, kind), self.place
        state = "has no unit, so it cannot be converted; state its unit where it comes from"
        if kind == "integral":
            decades = (math.log10(unit.factor / seconds) for seconds in (60, 3600, 86400))
            counts_hours = any(abs(x - round(x)) < 1e-9 for x in decades)
            refusal = f"an integral counts seconds, and {subject} {state}" if counts_hours else ""
            yield Label(subject, product(unit, _SECOND, -1), place, refusal)
        elif kind in RATIOS:
            above, below = map(self.columns.unit, subject)
            signal = subject[1] if above else subject[0]
            own = product(above, unit, -1) if above else product(unit, below or _PURE, 1)
            refusal = f"{signal} {state}" if not unit.dimension and unit.factor != 1 else ""
            if not (above and below) and (above or below or refusal):
                yield Label(signal, own, place, refusal)
        elif kind in _DIFFERENCES and not (unit.is_temperature or unit.offset):
            yield Label(subject, unit, place)

    def _measure(self, kind: str) -> tuple[Measure, Unit | None, float]:
        """How it is computed, the unit of its result, and a factor on that."""
        entry, columns, subject = self.entry, self.columns, getattr(self.entry, kind)
        start, stop = stretch_of(entry, columns)
        if kind == "use":
            for signal in entry.needs or list(columns.units):
                columns.unit(signal)
            function = columns.examiner.function(subject, self.place / "use")
            options = columns.examiner.options(function, entry.options, self.place / "options")
            measure = Measure(function, tuple(entry.needs), aliases=self.aliases, options=options)
            return measure, None, 1.0
        if kind == "total_integral":
            return self._total_integral(subject), None, 1.0
        if kind == "time_beyond":
            return self._time_beyond(subject), _SECOND, 1.0
        if kind in RATIOS:
            pair = tuple(subject)
            return Measure(getattr(ratios, kind), pair, pair), *columns.ratio(*pair)
        unit = columns.unit(subject)
        result = difference_unit(unit) if unit and kind in _DIFFERENCES else unit
        if kind in _OF_A_SIGNAL:
            reduction = _OF_A_SIGNAL["final" if kind == "mean" and start == stop else kind]
            result = product(unit, _SECOND, 1) if unit and kind == "integral" else result
            return Measure(reduction, (subject,), (subject,)), result, 1.0
        tracking = self._tracking(kind, subject, unit)
        needs = tuple(one for one in (subject, tracking.setpoint) if isinstance(one, str))
        measure = Measure(
            getattr(responses if kind in _BY_EVENT else measures, kind), needs, (tracking,)
        )
        return measure, _SECOND if kind == "settling_time" else result, 1.0

    def _seen(self, signals: Sequence[str]) -> list[str]:
        self.unseen = [signal for signal in signals if signal not in self.columns.units]
        if len(self.unseen) == len(signals):
            raise LackingError(signals[0])
        return [signal for signal in signals if signal not in self.unseen]

    def _total_integral(self, signals: Sequence[str]) -> Measure:
        """It adds up those signals that the run has, each from its own unit."""
        if not (signals and self.entry.unit):
            raise ValueError("a total needs its signals and its `unit`; give both")
        total, weights, caveats = any_unit(self.entry.unit), {}, []
        in_si = replace(product(total, _SECOND, -1), name="SI units", factor=1.0)
        for signal in self._seen(signals):
            if (unit := self.columns.beside(signal, self.place, in_si)) is None:
                caveats.append(f"it takes {signal}, which has no unit, to be in SI units")
            try:
                weights[signal] = conversion(product(unit or in_si, _SECOND, 1), total).scale
            except ValueError:
                raise ValueError(
                    f"{signal} is in {unit}, which does not add up to {total}; "
                    "state its unit in its plant file, or map it to another signal"
                ) from None
        needs, caveat = tuple(weights), "; ".join(caveats)
        return Measure(measures.total_integral, needs, tuple(weights.items()), caveat=caveat)

    def _time_beyond(self, ranges: Mapping[str, schema.Range]) -> Measure:
        """It counts the limits of those signals that the run has."""
        if not ranges:
            raise ValueError("no limit is given; name a signal and its range")
        limits = {}
        for signal in self._seen(list(ranges)):
            one = ranges[signal]
            limits[signal] = bounds_of(
                one, self.columns.beside(signal, self.place, one.min, one.max)
            )
            if limits[signal] == (-math.inf, math.inf):
                raise ValueError(f"{signal} has no limit; give it a `min` or a `max`")
        counted, lacking = " and ".join(limits), " and ".join(self.unseen)
        caveat = f"it counts {counted} only, since this run lacks {lacking}" if lacking else ""
        return Measure(measures.time_beyond, tuple(limits), tuple(limits.items()), caveat=caveat)

    def _tracking(self, kind: str, signal: str, unit: Unit | None) -> Tracking:
        entry, columns = self.entry, self.columns
        if (entry.setpoint, entry.band) == (None, None) and kind == "largest_drop":
            # Its signal's settling time tells when an event is over.
            known = (metric.tracking for metric in self.earlier.values() if metric.tracking)
            return next((one for one in known if one.signal == signal), Tracking(signal, 0.0, 0.0))
        if entry.setpoint is None and kind != "largest_drop":
            raise ValueError("there is no `setpoint`; give a signal or a value")
        if entry.band is None and kind == "settling_time":
            raise ValueError("there is no `band`; give the distance that counts as settled")
        setpoint = entry.setpoint or 0
        if isinstance(setpoint, str) and (setpoint in columns.units or not _is_quantity(setpoint)):
            setpoint = columns.like(setpoint, signal, self.place)
        else:
            setpoint = parse_quantity(setpoint, columns.beside(signal, self.place, setpoint))
        return Tracking(signal, setpoint, margin_of(entry.band or 0, unit))


def _is_quantity(text: str) -> bool:
    try:
        split_quantity(text)
    except ValueError:
        return False
    return True
