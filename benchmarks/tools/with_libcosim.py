"""libcosimpy, which records through its time-series observer. Set-up is not timed."""

from collections.abc import Callable
from typing import Any

from libcosimpy.CosimEnums import CosimVariableType
from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimManipulator import CosimManipulator
from libcosimpy.CosimObserver import CosimObserver
from libcosimpy.CosimSlave import CosimLocalSlave

from benchmarks import work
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
