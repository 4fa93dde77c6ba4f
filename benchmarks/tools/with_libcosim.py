"""libcosimpy, which records through its time-series observer. Set-up is not timed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from libcosimpy.CosimAlgorithm import CosimAlgorithm, EccoParams
from libcosimpy.CosimEnums import CosimVariableType
from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimManipulator import CosimManipulator
from libcosimpy.CosimObserver import CosimObserver
from libcosimpy.CosimSlave import CosimLocalSlave

from benchmarks import work
from benchmarks.coupling.systems import ROWS, SYSTEMS
from benchmarks.work import INPUTS, OUTPUTS, STEP, STEPS, Stopwatch, Timed


class _Run:
    def __init__(self, *fmus: str) -> None:
        self.execution = execution = CosimExecution.from_step_size(int(STEP * 1e9))
        self.slaves = [CosimLocalSlave(fmu, f"slave{n}") for n, fmu in enumerate(fmus)]
        indices = [execution.add_local_slave(slave) for slave in self.slaves]
        known = {one.name.decode(): one.reference for one in execution.slave_variables(0)}
        self.inputs, self.outputs = ([known[name] for name in side] for side in (INPUTS, OUTPUTS))
        self.last = CosimObserver.create_last_value()
        self.series = CosimObserver.create_time_series(STEPS + 1)
        self.override = CosimManipulator.create_override()
        execution.add_observer(self.last)
        execution.add_observer(self.series)
        execution.add_manipulator(self.override)
        for index in indices:
            for reference in self.outputs:
                self.series.start_time_series(index, reference, CosimVariableType.REAL)

    def timed(self, go: Callable[[], Any]) -> Timed:
        watch = Stopwatch()
        go()
        return watch.stop(self.last.last_real_values(0, self.outputs))


def controller(fmu: str) -> Timed:
    """A Python controller in every step."""
    run, law = _Run(fmu), work.Law().step
    run.override.slave_real_values(0, run.inputs[3:], work.HELD)
    inputs, outputs = run.inputs[:3], run.outputs[:3]

    def go() -> None:
        y = [0.0, 0.0, 0.0]
        for n in range(STEPS):
            run.override.slave_real_values(0, inputs, law(n * STEP, *y))
            run.execution.step()
            y = run.last.last_real_values(0, outputs)

    return run.timed(go)


def coupled(first: str, second: str) -> Timed:
    """Two FMUs."""
    run = _Run(first, second)
    for source, sink in ((0, 1), (1, 0)):
        for u, y in zip(run.inputs, run.outputs[:7], strict=True):
            run.execution.connect_real_variables(source, y, sink, u)
    return run.timed(lambda: run.execution.step(STEPS))


def table(fmu: str, _csv: str) -> Timed:
    """An input table, through the override manipulator."""
    run, given = _Run(fmu), work.table()[:-1, 1:].tolist()

    def go() -> None:
        for u in given:
            run.override.slave_real_values(0, run.inputs, u)
            run.execution.step()

    return run.timed(go)


def system(name: str, algorithm: str, fmus: str, setting: str) -> Timed:
    """A fixed step, or ECCO with the two FMUs as a power bond. Only the rows are read."""
    given, watch = SYSTEMS[name], Stopwatch()
    period = given.duration / ROWS
    if algorithm == "fixed":
        execution = CosimExecution.from_step_size(round(period / int(setting) * 1e9))
    else:
        limits = (
            0.8,
            period / 1e3,
            period / 1e5,
            period / 2,
            0.2,
            1.5,
        )  # of the step and of its change
        ecco = CosimAlgorithm.create_ecco_algorithm(EccoParams(*limits, *[float(setting)] * 2))
        execution = CosimExecution.from_algorithm(ecco)
    slaves = [CosimLocalSlave(fmu, part) for part, fmu in given.files(fmus).items()]
    ports = {
        (part, one.name.decode()): (index, one.reference)
        for part, index in zip(given.parts, map(execution.add_local_slave, slaves), strict=True)
        for one in execution.slave_variables(index)
    }
    for source, signal, sink in given.connections:
        execution.connect_real_variables(*ports[source, signal], *ports[sink, signal])
    if algorithm != "fixed":
        (a, x, b), (_, y, _) = given.connections
        ecco.add_power_bond(*ports[a, x], ports[a, y][1], *ports[b, y], ports[b, x][1])
    execution.add_observer(last := CosimObserver.create_last_value())
    read = [ports[source, signal] for signal, source in given.signals.items()]

    def now() -> Any:
        values = [last.last_real_values(slave, [reference])[0] for slave, reference in read]
        return np.array([execution.status().current_time / 1e9, *values])

    def row(time: float) -> Any:
        if algorithm == "fixed":
            execution.step(int(setting))
            return now()
        execution.simulate_until(round(time * 1e9))  # Its steps do not end on the rows.
        first, _, second = now(), execution.step(), now()
        return first + (second - first) * (time - first[0]) / (second[0] - first[0])

    return watch.stop([value for n in range(1, ROWS + 1) for value in row(n * period)[1:]])
