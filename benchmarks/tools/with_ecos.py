"""ecospy, which records through its CSV writer. Building the simulation is not timed."""

import tempfile
from collections.abc import Callable
from typing import Any

from ecospy import EcosLib, EcosSimulation, EcosSimulationStructure

from benchmarks import work
from benchmarks.coupling.systems import ROWS, SYSTEMS
from benchmarks.work import INPUTS, OUTPUTS, STEP, STEPS, Stopwatch, Timed

EcosLib.set_log_level("err")


def _timed(fmus: dict[str, str], go: Callable[[Any], object]) -> Timed:
    structure = EcosSimulationStructure()
    for name, fmu in fmus.items():
        structure.add_model(name, fmu)
    for source, sink in (("a", "b"), ("b", "a")) if len(fmus) > 1 else ():
        for u, y in zip(INPUTS, OUTPUTS[:7], strict=True):
            structure.make_real_connection(f"{source}::{y}", f"{sink}::{u}")
    with tempfile.TemporaryDirectory() as folder, EcosSimulation(STEP, structure=structure) as run:
        recorded = [f"{name}::{y}" for name in fmus for y in OUTPUTS]
        run.add_csv_writer(f"{folder}/result.csv", identifiers=recorded)
        run.init()
        watch = Stopwatch()
        go(run)
        timed = watch.stop(run.get_real(f"a::{y}") for y in OUTPUTS)
        run.terminate()
    return timed


def controller(fmu: str) -> Timed:
    """A Python controller in every step."""

    def go(run: Any) -> None:
        law, get, set_ = work.Law().step, run.get_real, run.set_real
        for name, value in zip(INPUTS[3:], work.HELD, strict=True):
            set_(f"a::{name}", value)
        for n in range(STEPS):
            u1, u2, u3 = law(n * STEP, get("a::y1"), get("a::y2"), get("a::y3"))
            set_("a::u1", u1)
            set_("a::u2", u2)
            set_("a::u3", u3)
            run.step()

    return _timed({"a": fmu}, go)


def coupled(first: str, second: str) -> Timed:
    """Two FMUs."""
    return _timed({"a": first, "b": second}, lambda run: run.step(STEPS))


def table(fmu: str, _csv: str) -> Timed:
    """An input table. At this size a loop is far faster than a scenario of events."""
    names, given = [f"a::{name}" for name in INPUTS], work.table()[:-1, 1:].tolist()

    def go(run: Any) -> None:
        for row in given:
            for name, value in zip(names, row, strict=True):
                run.set_real(name, value)
            run.step()

    return _timed({"a": fmu}, go)


def system(name: str, _algorithm: str, fmus: str, steps_in_a_row: str) -> Timed:
    """A fixed step. Only the rows are read."""
    given, steps, watch = SYSTEMS[name], int(steps_in_a_row), Stopwatch()
    structure = EcosSimulationStructure()
    for part, fmu in given.files(fmus).items():
        structure.add_model(part, fmu)
    for source, signal, sink in given.connections:
        structure.make_real_connection(f"{source}::{signal}", f"{sink}::{signal}")
    names, answer = [f"{source}::{x}" for x, source in given.signals.items()], []
    with EcosSimulation(given.duration / ROWS / steps, structure=structure) as run:
        run.init()
        for _ in range(ROWS):
            run.step(steps)
            answer += [run.get_real(one) for one in names]
        timed = watch.stop(answer)
        run.terminate()
    return timed
