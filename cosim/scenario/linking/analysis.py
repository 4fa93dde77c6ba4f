"""Links the metrics, derived signals and plots of interfaces and scenarios to a run's signals."""

import contextlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cosim.errors import Problems, suggestion
from cosim.formula import parse_formula
from cosim.plan import Metric, Panel
from cosim.plan.view import Alias
from cosim.scenario.linking.columns import Columns, LackingError
from cosim.scenario.linking.combinations import combination
from cosim.scenario.linking.metrics import (
    LIKE_THE_SIGNAL,
    MetricLinker,
    expanded,
    kind_of,
    stretch_of,
)
from cosim.scenario.linking.plots import panel_of
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.quantities import time_of
from cosim.scenario.reading.schema.base import Span
from cosim.scenario.reading.symbols import with_item_numbers
from cosim.units import any_unit

DEEPEST = 50


class Owner(NamedTuple):
    """Whose definitions these are: a named interface's, or the nameless scenario's."""

    name: str
    definition: schema.AnalysisKeys
    top: Place
    aliases: tuple[Alias, ...] = ()
    """What its functions know under another name, or in another unit."""
    prefix: str = ""
    """What sets apart the metrics of a further plant with one interface."""


class _Definition(NamedTuple):
    owner: Owner
    entry: schema.MetricEntry
    place: Place


@dataclass
class Analysis(Columns):
    """What is computed from the trace of one run."""

    metrics: dict[str, Metric] = field(default_factory=dict)
    panels: list[Panel] = field(default_factory=list)
    lacking: dict[str, str] = field(default_factory=dict)
    """The signal that each of the scenario's own definitions lacks, by the definition's place."""
    _defined: dict[str, _Definition] = field(default_factory=dict)
    _names: dict[tuple[str, str], str] = field(default_factory=dict)
    """Of each metric, by its owner and what that calls it."""
    _unlinked: dict[str, _Definition] = field(default_factory=dict)
    """Formulas, which wait until the metrics in them are known."""

    def add(self, owners: Sequence[Owner], problems: Problems) -> None:
        """Link the definitions of named interfaces, and then those of the nameless scenario."""
        for owner in owners:
            for name, derived in owner.definition.derived.items():
                with self._trying(owner, place := owner.top / "derived" / name, problems):
                    self.derive(name, derived, place, owner.aliases)
        defined = self._defined
        for owner in owners:
            for key, entry in owner.definition.metrics.items():
                for single_name, single in expanded(key, entry):
                    is_taken = owner.name and single_name in self.metrics
                    name = f"{owner.name}_{single_name}" if is_taken else single_name
                    defined[name] = _Definition(owner, single, owner.top / "metrics" / key)
                    self._names[owner.name, single_name] = name
                    self._add_metric(name, defined[name], problems)
        for name in list(self._unlinked):
            self._link_formula(name, problems)
        scenario, prefixes = owners[-1].definition, [owner.prefix for owner in owners]
        for controller, entries in getattr(scenario, "expect", {}).items():
            for key, expected in entries.items():
                with problems.at(place := owners[-1].top / "expect" / controller / key):
                    for name in judged_by(key, entries, scenario, prefixes, defined):
                        self._expect(name, defined[name], expected, place, problems)
        for name, required in getattr(scenario, "requirements", {}).items():
            with self._trying(owners[-1], owners[-1].top / "requirements" / name, problems):
                for signal in _signals_in(required, self):
                    self.unit(signal)
        for owner in owners:
            for position, plot in enumerate(owner.definition.plots):
                with self._trying(owner, place := owner.top / "plots" / position, problems):
                    panel = panel_of(plot, owner.name, place, self, self.metrics)
                    self.panels += [panel] if panel else []

    @contextlib.contextmanager
    def _trying(self, owner: Owner, place: Place, problems: Problems) -> Iterator[None]:
        with problems.at(place):
            try:
                yield
            except LackingError as lacking:
                self._note_lacking(owner, place, lacking.args)

    def _note_lacking(self, owner: Owner, place: Place, signals: Sequence[str]) -> None:
        if signals and not owner.name:
            self.lacking[str(place)] = signals[0]

    def _add_metric(self, name: str, definition: _Definition, problems: Problems) -> None:
        owner, entry, place = definition
        self.metrics[name] = Metric(entry.unit or "", None, entry.better)
        self._unlinked.pop(name, None)
        if entry.formula is not None:
            self._unlinked[name] = definition
            return
        with self._trying(owner, place, problems):
            linker = MetricLinker(entry, place, self, owner.aliases, self.metrics)
            self.metrics[name] = linker.metric()
            self._note_lacking(owner, place, linker.unseen)

    def _link_formula(self, name: str, problems: Problems, users: tuple[str, ...] = ()) -> None:
        """Link a metric if it is a formula that waits. Its `from` and `to` narrow its metrics."""
        if name in users:
            cycle = " -> ".join([*users[users.index(name) :], name])
            raise ValueError(f"a metric is computed from itself ({cycle}); rename or remove one")
        if len(users) > DEEPEST:
            raise ValueError(f"metrics are formulas of formulas over {DEEPEST} deep; join some")
        if name not in self._unlinked:
            return
        owner, entry, place = self._unlinked[name]
        with problems.at(place):
            stretch_of(entry, self)
            operands = {}
            for typed in parse_formula(entry.formula or "").signals:
                self._link_formula(known := self._known(typed, owner), problems, (*users, name))
                _check_own_span(known, self._defined[known].entry, entry)
                operands[typed] = self._narrow(known, entry, problems)
            self.metrics[name] = combination(entry, operands, self.metrics, self.kinds, place)
        del self._unlinked[name]

    def _known(self, typed: str, owner: Owner) -> str:
        """The metric that a formula means: its owner's, if that has one of the name."""
        name = self._names.get((owner.name, owner.prefix + typed), typed)
        if name in self._defined:
            return name
        remedy = suggestion(typed, self._defined)
        if typed in self.units:
            remedy = f"it is a signal, so make a metric of it first, as in {{mean: {typed}}}"
        raise ValueError(f"no metric {typed!r}; {remedy}")

    def _narrow(self, name: str, span: Span, problems: Problems) -> str:
        """The metric that is another one from `from` to `to`. It is added if need be."""
        ends = {key: x for key in ("start", "to") if (x := getattr(span, key)) is not None}
        if (new := narrowed(name, span)) not in self.metrics:
            definition = self._defined[name]
            stretch_of(part := definition.entry.model_copy(update=ends), self)
            self._add_metric(new, definition._replace(entry=part), problems)
            self._link_formula(new, problems)
        return new

    def _expect(
        self,
        name: str,
        definition: _Definition,
        expected: schema.Expected,
        place: Place,
        problems: Problems,
    ) -> None:
        """Add the metric that an entry narrows. Its bounds are bounds on the metric's signal."""
        metric, entry = self.metrics[name], definition.entry
        self._narrow(name, expected, problems)
        for bound in (expected.min, expected.max) if metric.compute and metric.unit else ():
            stated, kind = any_unit(entry.unit) if entry.unit else None, kind_of(entry)
            unit = self.unit(getattr(entry, kind)) if kind in LIKE_THE_SIGNAL else None
            if unit is None and not metric.difference:
                self.kinds.meet(name, stated, bound, place, metric=True)
            elif unit and not (stated and (stated.difference or stated.level)):
                self.kinds.meet(getattr(entry, kind), unit, bound, place)


def _check_own_span(name: str, own: Span, span: Span) -> None:
    """In `late - early`, one span for both would make the difference 0."""
    for key, one, other in ("from", own.start, span.start), ("to", own.to, span.to):
        if None not in (one, other) and time_of(one) != time_of(other):
            raise ValueError(
                f"`{key}: {other}`, here or in `expect`, would replace the `{key}: {one}` of "
                f"{name}; remove one of the two"
            )


def _signals_in(required: schema.RequirementEntry, columns: Columns) -> Iterator[str]:
    for text in required.never, required.always, required.when, required.then, required.count:
        with contextlib.suppress(ValueError):  # which is reported where it is linked
            if text:
                yield from parse_formula(
                    with_item_numbers(text, columns.symbols, columns.units)
                ).signals


def judged_by(
    name: str,
    entries: Collection[str],
    scenario: schema.AnalysisKeys,
    prefixes: Iterable[str],
    metrics: Collection[str],
) -> list[str]:
    """The metrics that an entry of `expect` judges.

    One on an interface's metric holds for each plant, but for those with `entries` of their own.
    """
    own = (one for key, entry in scenario.metrics.items() for one, _ in expanded(key, entry))
    further = () if name in own else (prefix + name for prefix in prefixes if prefix)
    names = [name, *(one for one in further if one not in entries)]
    return [one for one in names if one in metrics]


def narrowed(name: str, span: Span) -> str:
    """The name of the metric that an entry of `expect` judges, with its `from` and `to`."""
    ends = ("from", span.start), ("to", span.to)
    said = (f"{key} {float(time_of(end)):.10g} s" for key, end in ends if end is not None)
    return " ".join([name, *said])
