"""PyFMI, by value reference in hand-written loops, which beat its own master and `simulate`."""

import os
from typing import Any

import numpy as np
import pyfmi
from pyfmi.common.io import ResultHandler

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

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.names, self.rows = [*model.get_output_list()], list[Any]()
        self._references = np.array([*map(model.get_variable_valueref, self.names)], np.uint32)

    def integration_point(self, solver: object = None) -> None:
        # After PyFMI's call for derivatives, an OpenModelica FMU would give older outputs.
        self.model.time = self.model.time
        self.rows.append(self.model.get_real(self._references))

    def get_result(self) -> None:
        pass


def exchange(name: str, fmu: str, tolerance: str) -> Timed:
    """`simulate` with CVode, which may take steps as long as cosim's."""
    given = work.PROBLEMS[name]
    model = pyfmi.load_fmu(fmu, kind="ME", log_level=0, log_file_name=os.devnull)
    model.set([*given.values], [*given.values.values()])
    options, kept = model.simulate_options(), _Outputs(model)
    options.update(ncp=given.steps, result_handling="custom", result_handler=kept)
    options["CVode_options"].update(rtol=float(tolerance), maxh=10 * given.step, verbosity=50)
    watch = Stopwatch()
    model.simulate(final_time=given.steps * given.step, options=options)
    return watch.stop(np.array(kept.rows)[:, [*map(kept.names.index, given.outputs)]].ravel())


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
