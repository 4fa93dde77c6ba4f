"""FMPy. Unzipping and reading the FMU are not timed."""

import atexit
import functools
import shutil
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import fmpy
import numpy as np
from fmpy.fmi2 import FMU2Slave
from fmpy.sundials import CVodeSolver

from benchmarks import work
from benchmarks.work import INPUTS, OUTPUTS, STEP, STEPS, Stopwatch, Timed


@functools.cache
def unzipped(fmu: str) -> tuple[str, Any, dict[str, int]]:
    """The FMU's folder, its description and its value references."""
    folder = fmpy.extract(fmu)
    atexit.register(shutil.rmtree, folder)
    description = fmpy.read_model_description(folder, validate=False)
    return folder, description, {v.name: v.valueReference for v in description.modelVariables}


def started(fmu: str, values: dict[str, float]) -> Any:
    """An initialised instance."""
    folder, description, references = unzipped(fmu)
    identifier = description.coSimulation.modelIdentifier
    slave = FMU2Slave(guid=description.guid, unzipDirectory=folder, modelIdentifier=identifier)
    slave.instantiate()
    slave.setupExperiment(startTime=0.0)
    slave.setReal([references[name] for name in values], list(values.values()))
    slave.enterInitializationMode()
    slave.exitInitializationMode()
    return slave


def _references(fmu: str, names: list[str]) -> list[int]:
    return [unzipped(fmu)[2][name] for name in names]


def controller(fmu: str) -> Timed:
    """A hand-written loop."""
    slave, law = started(fmu, dict(zip(INPUTS[3:], work.HELD, strict=True))), work.Law().step
    inputs, outputs = _references(fmu, INPUTS[:3]), _references(fmu, OUTPUTS)
    watch, rows = Stopwatch(), []
    for n in range(STEPS):
        time, y = n * STEP, slave.getReal(outputs)
        u = law(time, y[0], y[1], y[2])
        rows.append((time, y, u))
        slave.setReal(inputs, u)
        slave.doStep(time, STEP)
    return watch.stop(slave.getReal(outputs))


def coupled(first: str, second: str) -> Timed:
    """A hand-written loop."""
    a, b = started(first, {}), started(second, {})
    inputs, outputs = _references(first, INPUTS), _references(first, OUTPUTS)
    watch, rows = Stopwatch(), []
    for n in range(STEPS):
        time, from_a, from_b = n * STEP, a.getReal(outputs), b.getReal(outputs)
        rows.append((time, from_a, from_b))
        a.setReal(inputs, from_b[:7])
        b.setReal(inputs, from_a[:7])
        a.doStep(time, STEP)
        b.doStep(time, STEP)
    return watch.stop(a.getReal(outputs))


def table(fmu: str, _csv: str) -> Timed:
    """A hand-written loop."""
    slave, given = started(fmu, {}), work.table()[:-1, 1:].tolist()
    inputs, outputs = _references(fmu, INPUTS), _references(fmu, OUTPUTS)
    watch, rows = Stopwatch(), []
    for n, u in enumerate(given):
        rows.append(slave.getReal(outputs))
        slave.setReal(inputs, u)
        slave.doStep(n * STEP, STEP)
    return watch.stop(slave.getReal(outputs))


def _one_run(fmu: str, gain: float) -> float:
    folder, description, _ = unzipped(fmu)
    law, inputs, outputs = (
        work.Law(gain).step,
        _references(fmu, INPUTS[:3]),
        _references(fmu, OUTPUTS[:3]),
    )

    def act(time: float, recorder: Any) -> bool:
        recorder.fmu.setReal(inputs, law(time, *recorder.fmu.getReal(outputs)))
        return True

    result = fmpy.simulate_fmu(
        folder,
        validate=False,
        model_description=description,
        stop_time=work.SWEEP_STEPS * STEP,
        output_interval=STEP,
        start_values=dict(zip(INPUTS, (*law(0, 0, 0, 0), *work.HELD), strict=True)),
        step_finished=act,
    )
    return float(result["y1"][-1])


@functools.cache
def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(work.SWEEP_WORKERS)


def sweep(fmu: str) -> Timed:
    """`simulate_fmu` in a process pool, which stays up between repeats as cosim's workers do."""
    unzipped(fmu)
    watch = Stopwatch()
    return watch.stop(
        list(_pool().map(functools.partial(_one_run, fmu), work.gains(), chunksize=25))
    )


def exchange(name: str, fmu: str, tolerance: str) -> Timed:
    """`simulate_fmu` with CVode."""
    folder, description, _ = unzipped(fmu)
    given, watch = work.PROBLEMS[name], Stopwatch()
    if given.feedback:
        return watch.stop(np.ravel(_controlled(given, given.feedback, fmu, float(tolerance))))
    result = fmpy.simulate_fmu(
        folder,
        validate=False,
        fmi_type="ModelExchange",
        model_description=description,
        start_values=dict(given.values),
        stop_time=given.steps * given.step,
        output_interval=given.step,
        relative_tolerance=float(tolerance),
        record_events=False,
    )
    return watch.stop(np.ravel([result[x] for x in given.outputs], "F"))


def _controlled(
    given: work.Problem, feedback: work.Feedback, fmu: str, tolerance: float
) -> list[list[float]]:
    """A hand-written loop, since `simulate_fmu` does not restart its solver for a new input."""
    folder, description, _ = unzipped(fmu)
    model = fmpy.instantiate_fmu(folder, description, "ModelExchange")
    model.setupExperiment(startTime=0.0)
    model.setReal(_references(fmu, [*given.values]), [*given.values.values()])
    model.enterInitializationMode()
    model.exitInitializationMode()
    model.newDiscreteStates()
    model.enterContinuousTimeMode()
    solver = CVodeSolver(
        nx=description.numberOfContinuousStates,
        nz=0,
        get_x=model.getContinuousStates,
        set_x=model.setContinuousStates,
        get_dx=model.getDerivatives,
        get_z=None,
        get_nominals=model.getNominalsOfContinuousStates,
        set_time=model.setTime,
        input=None,
        startTime=0.0,
        relativeTolerance=tolerance,
        maxNumSteps=10**6,
    )
    outputs, written = _references(fmu, [*given.outputs]), _references(fmu, [feedback.writes[0]])
    rows, read = [model.getReal(outputs)], given.outputs.index(feedback.reads[0])
    for n in range(given.steps):
        model.setReal(written, [feedback.command(n * given.step, rows[-1][read])])
        solver.reset(n * given.step)
        solver.step(n * given.step, (n + 1) * given.step)
        model.setTime((n + 1) * given.step)
        rows.append(model.getReal(outputs))
    model.freeInstance()
    return rows
