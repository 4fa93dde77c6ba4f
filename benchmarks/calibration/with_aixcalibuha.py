"""AixCaliBuHA, without plots or files. Run it in an environment that has it.

python -m benchmarks.calibration.with_aixcalibuha FMU BENCH GOAL [METHOD]

It is told the noise of each signal, and stops as soon as its residual is down to the goal.
"""

import contextlib
import logging
import sys
import tempfile
from typing import Any

import numpy as np
import pandas as pd
from aixcalibuha import CalibrationClass, Calibrator, Goals, TunerParas
from ebcpy import FMU_API

from benchmarks.calibration import problem
from benchmarks.calibration.problem import HIGH, LOW, START, ReachedError

MOST_RUNS = 1000
OPTIONS = {
    "SLSQP": {"eps": 1e-3, "ftol": 1e-12},
    "COBYQA": {"initial_tr_radius": 0.1},
}


def main() -> None:
    """Print the runs that it took, and its residual."""
    fmu, bench, goal, method = [*sys.argv[1:], "COBYQA"][:4]
    logging.disable()
    measured = pd.read_csv(bench, index_col="time").astype(float)
    measured.index = measured.index.astype(float)
    # A step is two rows at one time, since FMPy interpolates between rows.
    steps = pd.DataFrame(problem.SCHEDULES).sort_index().ffill().assign(**problem.CONSTANTS)
    ends = steps.set_axis([*steps.index[1:], problem.DURATION])
    inputs = pd.concat([ends, steps]).sort_index(kind="stable")
    weights = problem.SIZES**-2 / np.sum(problem.SIZES**-2)
    goals = Goals(measured, {x: [x, x] for x in problem.NOISE}, "MSE", weights.tolist())
    tuners = TunerParas([*problem.PARAMETERS], START.tolist(), [*zip(LOW, HIGH, strict=True)])
    case = CalibrationClass("bench", 0, problem.DURATION, goals, tuners, inputs=inputs)
    found: list[float] = []

    class Watched(Calibrator):  # type: ignore[misc]
        def obj(self, *arguments: Any, **keywords: Any) -> float:
            square = super().obj(*arguments, **keywords) * np.mean(problem.SIZES**-2)
            found.append(float(np.sqrt(square)))
            if found[-1] <= float(goal) or len(found) == MOST_RUNS:
                raise ReachedError
            return float(square)

        def _handle_error(self, error: Exception) -> None:
            raise error

    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(ReachedError):
        Watched(
            folder,
            FMU_API(fmu, folder, log_fmu=False),
            case,
            fixed_parameters={"start_temperature": problem.AMBIENT + 273.15},
            verbose_logging=False,
            fail_on_error=True,
        ).calibrate("scipy_minimize", method, x0=tuners.scale(START), options=OPTIONS[method])
    print(len(found), np.nanmin(found))


if __name__ == "__main__":
    main()
