"""One run's blocks and signals, as `connecting.py` and the steps after it fill them in."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cosim.controller import Limits
from cosim.errors import Problems
from cosim.plan import Samples, Steps
from cosim.scenario.linking.caller import CallerPorts, held
from cosim.scenario.linking.formulas import Formulas
from cosim.scenario.linking.instance import InterfaceInstance, defaults_of
from cosim.scenario.linking.interface_units import InterfaceUnits
from cosim.scenario.linking.signals import Signals
from cosim.scenario.reading import inputs, schema
from cosim.scenario.reading.controllers import DeclaredController
from cosim.scenario.reading.document import Document, Place
from cosim.scenario.reading.interface import Signal, agreed_signals
from cosim.scenario.reading.parameters import SIZED, check_size
from cosim.scenario.reading.parts import Parts
from cosim.scenario.reading.ports import Port
from cosim.scenario.reading.quantities import unit_typed
from cosim.scenario.reading.replaced import check_bare, quantities_in
from cosim.units import COLDEST, SAME, Unit, parse_unit, split_quantity


@dataclass(frozen=True)
class Setup(Parts):
    """What the runs of one case share."""

    instances: Sequence[InterfaceInstance]
    renames: Mapping[str, Mapping[str, str]]
    """For each plant, the renames that interfaces follow."""
    caller: CallerPorts


class Wiring:
    """One run's blocks, and the signals between them."""

    def __init__(
        self, setup: Setup, name: str, acting: Sequence[DeclaredController], problems: Problems
    ) -> None:
        self.setup, self.name, self.controllers = setup, name, [*acting]
        self.failure = next((one.failure for one in acting if one.failure), None)
        self.problems = Problems() if self.failure else problems
        """After a failure they are dropped, as they would only follow from its unknown ports."""
        self.signals = Signals(*_agreed_and_renamed(setup), self.stated_units, self.problems)
        self.defaults = defaults_of(setup.instances)
        self.given: dict[str, tuple[Any, Place]] = {}
        """Each input as it was typed, those that come from defaults too."""
        self.judged_by_size: set[str] = set()
        """The inputs in K whose values have told a formula whether they are differences."""
        self.formulas = Formulas(self.signals, self._is_small)
        self.limits: dict[str, Limits] = {}
        self.conditions: dict[str, dict[str, str]] = defaultdict(dict)
        """For each plant, the signals that say when it does not hold, each with the reason."""
        self.columns: dict[str, Unit | None] = {}
        """The units of the trace, once the job is assembled."""
        self.notes: list[str] = []
        self.offered: set[str] = set()
        """The signals that interfaces' formulas write."""
        self.recorded: dict[str, list[str]] = {}
        """For each plant, what its interface's protection records."""
        self.record_columns: dict[tuple[str, str], str] = {}
        """The column for each protection and attribute."""
        self.interface_units = InterfaceUnits(self.signals, self.formulas, self.notes)
        self.commanded = {port.signal for one in acting for port in one.writes}

    def add_input(self, name: str, given: Any, place: Place) -> None:
        """Let an input write a signal."""
        self.signals.add("the scenario's inputs", writes=[Port(name, None, place)])
        self.given[name] = given, place

    def stated_units(self, signal: str) -> list[Unit | None]:
        """The unit in which the signal's input was written, after those of any that it replaces."""
        if not (found := self.given.get(signal) or self.setup.caller.starts.get(signal)):
            return []
        given, place = found
        own = self._stated_unit(signal, given, place)
        # No file could state the earlier unit for a table.
        if own and (place.part.sets_unit or isinstance(given, schema.CsvInput)):
            return [own]
        replaced = place.part.earlier
        since = max((at for at, one in enumerate(replaced) if one.sets_unit), default=0)
        earlier = self._units_of(signal, replaced[since:])
        return [*(x for x in earlier if not (x and own) or x.dimension == own.dimension), own]

    def _units_of(self, signal: str, replaced: Sequence[Document]) -> Iterator[Unit | None]:
        for one in replaced:
            with contextlib.suppress(ValueError):  # It was replaced, so it need not be sound.
                given = schema.ScenarioFile(inputs={signal: one.data}).inputs[signal]
                yield self._stated_unit(signal, given, one.top)

    def _stated_unit(self, signal: str, given: Any, place: Place) -> Unit | None:
        if not isinstance(given, schema.CsvInput):
            return inputs.stated_unit(given, signal, place)
        key = "unit", signal, given, (place / "csv").origin
        return self.setup.examiner.cache.read(key, lambda: inputs.stated_unit(given, signal, place))

    def input(self, signal: str, given: Any, place: Place, problems: Problems) -> Steps | Samples:
        """An input in its signal's unit. One that the caller writes stays at its first value."""
        setup, kind = self.setup, self.signals.type_of(signal)
        duration = setup.timing.duration
        source: Steps | Samples = Steps(signal, 0.0)
        with problems.at(place):
            if place.part.earlier and kind.unit:
                self._check_new_unit(signal, kind.unit, place)
                check_bare(given, place.part.earlier, kind.unit, difference=kind.difference)
            if kind.unit and kind.unit.name in SIZED and not kind.difference:
                self._check_sizes(signal, given, kind.unit)
        if isinstance(given, schema.CsvInput):
            with problems.at(place):
                read = functools.partial(self._table, signal, given, place)
                key = signal, given, kind, duration, (place / "csv").origin
                source = setup.examiner.cache.read(key, read)
        else:
            # An entry of a schedule that repeats the one before it may undo what a trigger has set.
            every = signal in setup.triggered
            source = inputs.read_input(
                signal, given, kind, duration, place, problems, every_entry=every
            )
        return held(source) if signal in setup.writes else source

    def _check_new_unit(self, signal: str, new: Unit, place: Place) -> None:
        """Another unit than the replaced value's is wrong for a plant that has counted on that."""
        old = next(self._units_of(signal, place.part.earlier), None)
        ports = [port for _, port in self.signals.readers.get(signal, ()) if port.variable]
        has_unit = signal in self.signals.agreed or any(port.unit for port in ports)
        if old and old != new and old.dimension == new.dimension and ports and not has_unit:
            raise ValueError(
                f"this is in {new} and replaces a value in {old}, but the plant's input has no "
                f"unit to convert to; state it under the plant's `inputs`, as in `unit: {old}`"
            )

    def _check_sizes(self, signal: str, given: Any, unit: Unit) -> None:
        """Hold bare numbers against the start values of the plants that get them as they are."""
        for _, port in self.signals.readers.get(signal, ()):
            if port.variable and port.unit == unit and port.to_unit == SAME:
                for bare in (one for one in quantities_in(given) if not unit_typed(one)):
                    check_size(port.variable, float(split_quantity(bare)[0]))

    def _table(self, signal: str, given: schema.CsvInput, place: Place) -> Steps | Samples:
        self.setup.examiner.cache.asset(given.csv, place / "csv")
        kind, problems = self.signals.type_of(signal), Problems()
        source = inputs.read_input(signal, given, kind, self.setup.timing.duration, place, problems)
        problems.raise_any()
        return source

    def _is_small(self, signal: str) -> bool:
        """Whether a signal in K can only be a difference, by its values or its plausible range."""
        kind = self.signals.type_of(signal)
        if kind.unit != parse_unit("K") or kind.difference:
            return False
        given, place = self.given.get(signal, (None, self.setup.top))
        if given is None or isinstance(given, schema.CsvInput):
            return kind.plausible[1] < COLDEST
        self.judged_by_size.add(signal)
        return stays_small(self.input(signal, given, place, Problems()))


def _agreed_and_renamed(setup: Setup) -> tuple[dict[str, Signal], dict[str, Signal]]:
    """What interfaces say of signals. A renamed setpoint that is no plant's port stays agreed."""
    agreed, renamed = agreed_signals(setup.interfaces), dict[str, Signal]()
    ports = {x.signal for one in setup.plants for x in one.inputs + one.outputs + one.first_values}
    for one in setup.instances:
        setpoints = set(map(one.signal, one.interface.definition.setpoints)) - ports
        for signal, said in one.signals():
            (agreed if signal in setpoints else renamed).setdefault(signal, said)
    return agreed, renamed


def stays_small(source: Steps | Samples) -> bool:
    """Whether an input in K is always too cold to be a temperature."""
    assert isinstance(source, Steps)
    return max([source.first, *(change.value for change in source.changes)]) < COLDEST
