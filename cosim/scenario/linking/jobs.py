"""Turns the wiring of a run into its job: every port gets its conversion, every value its unit."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from cosim.controller import Limits
from cosim.fmi.binaries import solver_fault
from cosim.plan import Control, Job, Link, Plant, PythonLaw, Sensor
from cosim.scenario.linking.defaults import start_value
from cosim.scenario.linking.rates import with_rates
from cosim.scenario.linking.signals import known_signal
from cosim.scenario.linking.timing import unstated_step
from cosim.scenario.linking.wiring import Wiring
from cosim.scenario.reading.controllers import DeclaredController
from cosim.scenario.reading.inputs import unreached
from cosim.scenario.reading.interface import RATE_PERIOD
from cosim.scenario.reading.plant import ConfiguredPlant
from cosim.scenario.reading.ports import Port
from cosim.scenario.reading.quantities import bounds_of, period_of, time_of
from cosim.scenario.reading.sensors import converted, read_sensor
from cosim.units import Unit, conversion, parse_unit

CLAMPED = "time_clamped"
Needs = tuple[str, ...] | None


def assemble(wiring: Wiring) -> Job:
    """The job, without its metrics. What is wrong goes to the wiring's problems."""
    signals, setup = wiring.signals, wiring.setup
    formulas = tuple(wiring.formulas.planned(float(setup.timing.warm_up)))
    typed = [wiring.input(name, *given, wiring.problems) for name, given in wiring.given.items()]
    inputs = with_rates(typed, wiring)
    sensors = tuple(_sensors(wiring))
    measured = {sensor.signal: sensor.measured for sensor in sensors}
    columns = wiring.columns = {signal: signals.type_of(signal).unit for signal in signals.writers}
    controls = tuple(_control(wiring, one, measured, columns) for one in wiring.controllers)
    controls = _counting_clamps(controls, columns)
    written = [link.signal for control in controls for link in control.writes]
    order = [name for name in (*setup.definition.inputs, *signals.agreed) if name in columns]
    plants = tuple(_plant(wiring, _with_solver(wiring, one)) for one in setup.plants)
    starts = {signal: start_value(wiring, signal) for signal in written}
    notes = *wiring.notes, *wiring.formulas.notes, *unreached(inputs, setup.timing.duration)
    return replace(
        setup.timing,
        controller=wiring.name,
        units={"time": "s"} | {name: str(columns[name] or "") for name in (*order, *columns)},
        plants=plants,
        inputs=inputs,
        controls=controls,
        formulas=formulas,
        sensors=sensors,
        start_values={signal: 0.0 if value is None else value for signal, value in starts.items()},
        unstarted=tuple(signal for signal, value in starts.items() if value is None),
        notes=(*setup.timing.notes, *notes),
        failure=wiring.failure,
    )


def _counting_clamps(
    controls: tuple[Control, ...], columns: dict[str, Unit | None]
) -> tuple[Control, ...]:
    """Give the controllers that have a range to keep the column that counts, among `columns`."""
    column = CLAMPED
    while column in columns:
        column += "_"

    def counting(control: Control) -> Control:
        ranged = any(one.min > -math.inf or one.max < math.inf for one in control.limits)
        if control.protects or not ranged:
            return control
        columns[column] = parse_unit("s")
        return replace(control, clamped=column)

    return tuple(map(counting, controls))


def _sensors(wiring: Wiring) -> Iterator[Sensor]:
    setup, signals = wiring.setup, wiring.signals
    entries = setup.definition.sensors
    names = {signal: signal for signal in entries}
    for port in (port for controller in wiring.controllers for port in controller.reads):
        if port.fallback in entries:
            names.setdefault(port.signal, port.fallback)
    for signal, name in names.items():
        entry, place = entries[name], setup.top / "sensors" / name
        with wiring.problems.at(place):
            if signal in signals.writers:
                unit = signals.type_of(signal).unit
                typed_in = signals.type_of(name).unit or unit
                sensor = read_sensor(signal, entry, typed_in, setup.timing.duration)
                if unit and typed_in:
                    sensor = converted(sensor, conversion(typed_in, unit))
                signals.add("a sensor", writes=[Port(sensor.measured, unit, place)])
                yield sensor


def _range(wiring: Wiring, signal: str) -> Limits:
    """An actuator's limits. The caller's inputs are held to what a scenario could ask for."""
    if signal in wiring.limits or signal not in wiring.setup.writes:
        return wiring.limits.get(signal, Limits())
    return Limits(*wiring.signals.type_of(signal).plausible, start_value(wiring, signal) or 0.0)


def _control(
    wiring: Wiring,
    controller: DeclaredController,
    measured: Mapping[str, str],
    columns: dict[str, Unit | None],
) -> Control:
    """A controller, which reads sensors where there are any. Its records join the `columns`."""
    if controller.protects:  # it passes commands on, so a sensor's error must not get into them
        passed_on = {port.signal for port in controller.writes}
        measured = {signal: one for signal, one in measured.items() if signal not in passed_on}
    absent = tuple(
        position
        for position, port in enumerate(controller.reads)
        if port.optional and port.signal not in wiring.signals.writers
    )
    reads = tuple(
        Link(measured.get(port.signal, port.signal), wiring.signals.link(port).to_signal)
        for position, port in enumerate(controller.reads)
        if position not in absent
    )
    writes = tuple(map(wiring.signals.link, controller.writes))
    limits = tuple(_limits(_range(wiring, link.signal), controller) for link in writes)
    law, records = controller.law, []
    # An interface's metrics count on the names that its protection records.
    named = wiring.record_columns if controller.protects else {}
    reserved = {"time", *(() if controller.protects else wiring.record_columns.values())}
    for port in controller.records:
        column = named.get((controller.name, port.signal), port.signal)
        if column in columns or column in reserved:
            column = f"{controller.name}.{port.signal}"
        columns[column] = port.unit
        records.append((port.signal, column))
    if isinstance(law, PythonLaw):
        stand_ins = tuple(n for n, port in enumerate(controller.reads) if port.stands_in)
        law = replace(law, records=tuple(records), absent=absent, stand_ins=stand_ins)
    return Control(
        controller.name, law, controller.period, reads, writes, limits, controller.protects
    )


def _limits(limits: Limits, controller: DeclaredController) -> Limits:
    """An actuator's limits for one period of a controller. No rate binds a protection."""
    if controller.protects:
        return replace(limits, rate=math.inf, first_rate=math.inf)
    share = float(controller.period) / RATE_PERIOD
    return replace(limits, rate=limits.rate * share, first_rate=limits.first_rate * share)


def _with_solver(wiring: Wiring, unwired: ConfiguredPlant) -> ConfiguredPlant:
    """With held inputs, an FMU runs as a kind that it declares, as it does in other tools."""
    source, fmu = unwired.source, unwired.fmu
    is_hidden = fmu.kind not in source.description.kinds and source.definition.kind is None
    if is_hidden and wiring.setup.timing.coupling is None:
        fmu = replace(fmu, kind="co_simulation")
    if fmu.kind == "co_simulation" and (fault := solver_fault(fmu.file.path)):
        wiring.notes.append(
            f"the solver of plant {source.name!r} {fault}, so its results may be far off; "
            "`kind: model_exchange` uses a sound one"
        )
    return replace(unwired, fmu=fmu)


def _plant(wiring: Wiring, unwired: ConfiguredPlant) -> Plant:
    source, signals = unwired.source, wiring.signals
    inputs, first_values = (
        {port.variable: signals.link(port) for port in ports if port.variable}
        for ports in (unwired.inputs, unwired.first_values)
    )
    outputs = tuple(
        (port.variable, signals.link(port)) for port in unwired.outputs if port.variable
    )
    by_name = {variable.name: link.signal for variable, link in inputs.items()}

    def signals_behind(needs: Mapping[str, Needs]) -> dict[str, Needs]:
        found = {link.signal: needs.get(variable.name) for variable, link in outputs}
        return {
            signal: names and tuple(by_name[one] for one in names if one in by_name)
            for signal, names in found.items()
        }

    for clock in source.description.clocks:
        if clock.is_input and clock.timing == "triggered" and clock.name not in by_name:
            wiring.notes.append(
                f"the clock {clock.name} of plant {source.name!r} has no signal, and never ticks"
            )
    valid = {}
    for name, bounds in source.definition.valid.items():
        signal = source.signal(name)
        missing = signal in signals.readers and signal not in signals.writers
        if bounds.never is not None or missing:  # the wiring has reported that
            continue
        with wiring.problems.at(place := source.place / "valid" / name):
            known_signal(signal, signals.writers)
            bounds = wiring.interface_units.with_units(source, name, bounds, place)
            valid[signal] = bounds_of(bounds, signals.type_of(signal).unit)
    stepping = _stepping(wiring, unwired)
    return Plant(
        source.name,
        unwired.fmu,
        inputs,
        outputs,
        first_values,
        signals_behind(source.description.initial_dependencies),
        valid,
        *stepping,
        wiring.conditions[source.name],
        signals_behind(source.description.dependencies),
        stepping[1] and source.definition.step is None and not source.description.step,
    )


def _stepping(
    wiring: Wiring, unwired: ConfiguredPlant
) -> tuple[Fraction | None, bool, Fraction | None]:
    """A plant's own step, whether that is fixed, and the grain of its solver."""
    source = unwired.source
    definition, description = source.definition, source.description
    own_solver = unwired.fmu.kind == "co_simulation"
    fixed = definition.fixed_step or (own_solver and not description.variable_step)
    internal = description.internal_step if own_solver else None
    grain = time_of(internal) if internal else None
    periods = (controller.period for controller in wiring.controllers)
    step = unstated_step(wiring.setup.timing, periods, grain) if fixed else None
    with wiring.problems.at(source.place / "step"):
        if definition.step is not None:
            step = period_of(definition.step, "the step")
        elif fixed and description.step:
            step = period_of(description.step, "the step")
    return step, fixed, grain
