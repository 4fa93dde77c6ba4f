"""SciPy's least squares around a hand-written FMPy loop, with the Jacobian on a process pool.

python -m benchmarks.calibration.with_scipy FMU BENCH GOAL

It is told the noise of each signal, and stops as soon as its residual is down to the goal.
"""

import contextlib
import shutil
import sys
from multiprocessing import get_context

import fmpy
import numpy as np
from fmpy.fmi2 import FMU2Slave
from scipy.optimize import least_squares

from benchmarks.calibration import problem
from benchmarks.calibration.problem import HIGH, LOW, START, ReachedError

STEP = 0.01
"""Of each range. Steps of 0.001 and 0.003 take more runs, through the solver's noise."""
FOLDER = fmpy.extract(sys.argv[1])
DESCRIPTION = fmpy.read_model_description(FOLDER, validate=False)
REFERENCES = {one.name: one.valueReference for one in DESCRIPTION.modelVariables}
MEASURED = np.loadtxt(sys.argv[2], delimiter=",", skiprows=1)[:, 1:]
CHANGES: dict[int, dict[int, float]] = {}
for _name, _schedule in problem.SCHEDULES.items():
    for _time, _value in _schedule.items():
        CHANGES.setdefault(_time, {})[REFERENCES[_name]] = _value


def differences(shares: np.ndarray) -> np.ndarray:
    """Simulated less measured."""
    values = dict(zip(problem.PARAMETERS, LOW + shares * (HIGH - LOW), strict=True))
    values |= problem.CONSTANTS | {"start_temperature": problem.AMBIENT + 273.15}
    first = {REFERENCES[name]: x for name, x in values.items()} | CHANGES[0]
    identifier = DESCRIPTION.coSimulation.modelIdentifier
    slave = FMU2Slave(guid=DESCRIPTION.guid, unzipDirectory=FOLDER, modelIdentifier=identifier)
    slave.instantiate()
    slave.setupExperiment(startTime=0.0)
    slave.setReal([*first], [*first.values()])
    slave.enterInitializationMode()
    slave.exitInitializationMode()
    outputs = [REFERENCES[name] for name in problem.NOISE]
    rows = [slave.getReal(outputs)]
    for time in range(problem.DURATION):
        if time in CHANGES:
            slave.setReal([*CHANGES[time]], [*CHANGES[time].values()])
        slave.doStep(time, 1.0)
        rows.append(slave.getReal(outputs))
    slave.fmi2FreeInstance(slave.component)
    return np.asarray(rows - MEASURED)


def main() -> None:
    """Print the runs that it took, and its residual."""
    runs, best, latest = 0, np.inf, MEASURED

    def residuals(shares: np.ndarray) -> np.ndarray:
        nonlocal runs, best, latest
        runs, latest = runs + 1, differences(shares)
        if (best := min(best, problem.residual(latest))) <= float(sys.argv[3]):
            raise ReachedError
        return np.ravel(latest / problem.SIZES)

    def jacobian(shares: np.ndarray) -> np.ndarray:
        nonlocal runs
        runs += len(shares)
        moved = pool.map(differences, shares + STEP * np.eye(len(shares)), chunksize=1)
        return np.column_stack([np.ravel((x - latest) / problem.SIZES) / STEP for x in moved])

    with get_context("fork").Pool() as pool, contextlib.suppress(ReachedError):
        least_squares(residuals, (START - LOW) / (HIGH - LOW), jacobian, (0, 1))
    shutil.rmtree(FOLDER)
    print(runs, best)


if __name__ == "__main__":
    main()
