"""PyFMI, by value reference in hand-written loops, which beat its own master and `simulate`."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyfmi
from pyfmi.common.io import ResultHandler
from pyfmi.fmi_algorithm_drivers import AssimuloFMIAlg

from benchmarks import work
from benchmarks.coupling.systems import ROWS, SYSTEMS
from benchmarks.work import INPUTS, OUTPUTS, STEP, STEPS, Stopwatch, Timed


def _started(fmu: str) -> tuple[Any, Any, Any]:
    model = pyfmi.load_fmu(fmu, kind="CS", log_level=0, log_file_name=os.devnull)
    model.setup_experiment(start_time=0.0)
    model.initialize()
    inputs, outputs = (
        np.array([model.get_variable_valueref(name) for name in names], dtype=np.uint32)
        for names in (INPUTS, OUTPUTS)
    )
    return model, inputs, outputs


def controller(fmu: str) -> Timed:
    """A Python controller in every step."""
    model, inputs, outputs = _started(fmu)
    law, written = work.Law().step, inputs[:3]
    get, set_, step = model.get_real, model.set_real, model.do_step
    y = get(outputs)
    set_(inputs[3:], work.HELD)
    watch, rows = Stopwatch(), []
    for n in range(STEPS):
        time, values = n * STEP, y.tolist()
        u = law(time, values[0], values[1], values[2])
        rows.append((time, y, u))
        set_(written, u)
        step(time, STEP, True)
        y = get(outputs)
    return watch.stop(y)


def coupled(first: str, second: str) -> Timed:
    """Two FMUs."""
    (a, inputs, outputs), (b, _, _) = _started(first), _started(second)
    watch, rows = Stopwatch(), []
    for n in range(STEPS):
        time, from_a, from_b = n * STEP, a.get_real(outputs), b.get_real(outputs)
        rows.append((time, from_a, from_b))
        a.set_real(inputs, from_b[:7])
        b.set_real(inputs, from_a[:7])
        a.do_step(time, STEP, True)
        b.do_step(time, STEP, True)
    return watch.stop(a.get_real(outputs))


def table(fmu: str, _csv: str) -> Timed:
    """An input table."""
    model, inputs, outputs = _started(fmu)
    given = np.ascontiguousarray(work.table()[:-1, 1:])
    get, set_, step = model.get_real, model.set_real, model.do_step
    watch, rows = Stopwatch(), []
    for n, u in enumerate(given):
        rows.append(get(outputs))
        set_(inputs, u)
        step(n * STEP, STEP, True)
    return watch.stop(get(outputs))


class _Outputs(ResultHandler):  # type: ignore[misc]
    """Keeps only the outputs, which is faster than PyFMI's own handlers."""

    def __init__(self, model: Any, names: Sequence[str]) -> None:
        super().__init__(model)
        self.rows, self.times = list[Any](), list[float]()
        self.references = np.array([*map(model.get_variable_valueref, names)], np.uint32)

    def integration_point(self, solver: object = None) -> None:
        # After PyFMI's call for derivatives, an OpenModelica FMU would give older outputs.
        self.model.time = self.model.time
        self.rows.append(self.model.get_real(self.references))

    def get_result(self) -> None:
        pass


class _TimedOutputs(_Outputs):
    """Events add rows, which only their times tell from the others."""

    def integration_point(self, solver: object = None) -> None:
        self.times.append(self.model.time)
        self.rows.append(self.model.get_real(self.references))


def exchange(name: str, fmu: str, tolerance: str) -> Timed:
    """`simulate` with CVode, which may take steps as long as cosim's."""
    given = work.PROBLEMS[name]
    model = pyfmi.load_fmu(fmu, kind="ME", log_level=0, log_file_name=os.devnull)
    model.set([*given.values], [*given.values.values()])
    handler = _TimedOutputs if model.get_ode_sizes()[1] else _Outputs
    options, kept = model.simulate_options(), handler(model, given.outputs)
    options.update(ncp=given.steps, result_handling="custom", result_handler=kept)
    options["CVode_options"].update(rtol=float(tolerance), maxh=10 * given.step, verbosity=50)
    if given.feedback:
        solver = AssimuloFMIAlg(0.0, given.steps * given.step, (), model, options).simulator
        return _controlled(given, given.feedback, model, solver, kept.references)
    watch = Stopwatch()
    model.simulate(final_time=given.steps * given.step, options=options)
    rows, times = np.array(kept.rows), given.step * np.arange(given.steps + 1)
    return watch.stop(
        np.ravel(rows[np.searchsorted(kept.times, times - 1e-9)] if kept.times else rows)
    )


def _controlled(
    given: work.Problem, feedback: work.Feedback, model: Any, solver: Any, outputs: Any
) -> Timed:
    """A loop around its solver, which is faster than a `simulate` for each step."""
    written = np.array([model.get_variable_valueref(feedback.writes[0])], np.uint32)
    solver.report_continuously, read = False, given.outputs.index(feedback.reads[0])
    options = {"initialize": True, "report_continuously": False, "output_index": 0}
    watch, rows = Stopwatch(), [model.get_real(outputs)]
    time, states = 0.0, model.continuous_states
    solver.initialize()
    for n in range(1, given.steps + 1):
        model.set_real(written, [feedback.command(time, rows[-1][read])])
        end = n * given.step
        solver.re_init(time, states)
        _, _, path = solver.integrate(time, states, end, options | {"output_list": np.array([end])})
        model.time, model.continuous_states = time, states = end, path[-1]
        rows.append(model.get_real(outputs))
    return watch.stop(np.ravel(rows))


def system(name: str, algorithm: str, fmus: str, setting: str) -> Timed:
    """Its master, at a fixed step or with error control."""
    given, watch = SYSTEMS[name], Stopwatch()
    models = {
        part: pyfmi.load_fmu(fmu, kind="CS", log_level=0, log_file_name=os.devnull)
        for part, fmu in given.files(fmus).items()
    }
    connections = [(models[source], x, models[sink], x) for source, x, sink in given.connections]
    master, period = pyfmi.Master([*models.values()], connections), given.duration / ROWS
    options = master.simulate_options()
    options["result_handling"] = "memory"
    if algorithm == "fixed":
        options["step_size"] = period / int(setting)
        options["result_downsampling_factor"] = int(setting)
    else:
        tolerance = float(setting)
        options.update(
            error_controlled=True, rtol=tolerance, atol=tolerance, step_size=period / 100
        )
    try:
        results = master.simulate(final_time=given.duration, options=options)
    except TypeError:  # its error control takes a root of a negative number once a run diverges
        return watch.stop([])
    times = period * np.arange(1, ROWS + 1)
    found = {x: results[[*models].index(source)] for x, source in given.signals.items()}
    columns = [np.interp(times, result["time"], result[x]) for x, result in found.items()]
    return watch.stop(np.ravel(columns, "F"))
