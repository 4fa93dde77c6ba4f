"""Long, wide and many runs. Each case writes its files for some tenths of its full size."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.signal import lfilter

from benchmarks.fixtures import specimen
from benchmarks.size.meter import Command, measured
from benchmarks.tools.with_cosim import CLOSED_LOOP
from benchmarks.work import INPUTS, OUTPUTS


def scenario(folder: Path, **keys: Any) -> Path:
    """A scenario file."""
    (folder / "scenario.yaml").write_text(json.dumps(keys, default=str))
    return folder / "scenario.yaml"


def closed_loop(folder: Path, seconds: float, **more: Any) -> Path:
    """One with the FMU that costs nothing, and a controller that acts ten times a second."""
    law = [CLOSED_LOOP["controllers"][0] | {"period": 0.1}]
    keys = CLOSED_LOOP | {"controllers": law, "duration": seconds, "sample_period": 0.1}
    return scenario(folder, plant=specimen("costless"), **keys, **more)


def cli(*arguments: object) -> Command:
    """A command of cosim."""
    return ["-m", "cosim", *arguments]


def _day(folder: Path, tenths: int) -> Command:
    return cli("run", closed_loop(folder, 8640 * tenths))


def _day_in_python(folder: Path, tenths: int) -> Command:
    return ["-c", "import cosim, sys; cosim.run(sys.argv[1])", closed_loop(folder, 8640 * tenths)]


def _check(folder: Path, tenths: int) -> Command:
    command = cli("check", closed_loop(folder, 8640 * tenths))
    measured([*command, "--accept"], folder)
    return command


def _ring(folder: Path, tenths: int) -> Command:
    count = 5 * tenths
    plants = {
        f"p{n}": {
            "use": specimen("costless", starts={"y1": 1}),
            "rename": {y: f"p{n}_{y}" for y in OUTPUTS}
            | {u: f"p{(n + 1) % count}_{y}" for u, y in zip(INPUTS, OUTPUTS[:7], strict=True)},
        }
        for n in range(count)
    }
    return cli("run", scenario(folder, plant=plants, duration=10_000, coupling="held"))


def _wide(tenths: int) -> Path:
    variables = "".join(
        f'<ScalarVariable name="part{n}.T" valueReference="0" description="Temperature {n}">'
        "<Real/></ScalarVariable>"
        for n in range(3000 * tenths)
    )
    end = "</ModelVariables>"
    return specimen("lag", edit=lambda xml: xml.replace(end, variables + end))


def _wide_run(folder: Path, tenths: int) -> Command:
    return cli("run", scenario(folder, plant=_wide(tenths), duration=100, inputs={"u": 1}))


def write_log(folder: Path, rows: int, step: float) -> Path:
    """A CSV file of a lag with a time constant of about ten rows."""
    inputs = np.random.default_rng(0).normal(size=rows // 50 + 1).repeat(50)[:rows]
    table = np.column_stack([step * np.arange(rows), inputs, lfilter([0, 0.1], [1, -0.9], inputs)])
    np.savetxt(folder / "log.csv", table, "%.10g", ",", header="time,u,y", comments="")
    return folder / "log.csv"


def _table(folder: Path, tenths: int) -> Command:
    rows = 100_000 * tenths
    inputs = {"u": {"csv": write_log(folder, rows, 0.1), "between": "linear"}}
    timing = {"duration": rows / 10, "sample_period": 0.1}
    return cli("run", scenario(folder, plant=specimen("lag"), inputs=inputs, **timing))


def _sweep(folder: Path, tenths: int) -> Command:
    gains = {"controllers.law.options.gain": {"min": 0, "max": 1, "count": 1000 * tenths}}
    return cli("run", closed_loop(folder, 18, sweep=gains, metrics={"last": {"final": "y1"}}))


def _identify(folder: Path, tenths: int) -> Command:
    return cli("identify", write_log(folder, 2000 * tenths, 10), "--states", "y", "--inputs", "u")


CASES: dict[str, Callable[[Path, int], Command]] = {
    "`run`: 24 h at 0.1 s (a trace of 124 MB)": _day,
    "`cosim.run`: the same": _day_in_python,
    "`check`: the same": _check,
    "`run`: 50 coupled FMUs, 10,000 steps": _ring,
    "`run`: an FMU with 30,000 variables": _wide_run,
    "`inspect`: the same FMU": lambda _, tenths: cli("inspect", _wide(tenths)),
    "`run`: an interpolated table of 1,000,000 rows": _table,
    "`run`: a sweep of 10,000 runs": _sweep,
    "`identify`: 20,000 samples": _identify,
}
