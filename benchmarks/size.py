"""Each command at one size and at ten times that: time and memory should grow at most tenfold."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.signal import lfilter

import cosim
from benchmarks.fixtures import ROOT, Row, specimen
from benchmarks.side_by_side import Arena
from benchmarks.tools.with_cosim import CLOSED_LOOP
from benchmarks.work import INPUTS, OUTPUTS
from cosim.report import overview
from cosim.report.files import write_trace

Command = list[object]


# A child's peak memory starts from its parent's, so a small process stands between.
_METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], stdout=sys.stderr, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def _measured(command: Command, folder: Path) -> tuple[float, float]:
    """The seconds that a Python command takes, and the megabytes of its largest process."""
    environment = os.environ | {"PYTHONPATH": str(ROOT), "COSIM_CACHE": str(folder / "cache")}
    arguments = [sys.executable, "-c", _METER, *map(str, command)]
    done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr[-2000:]}")
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def _scenario(folder: Path, **keys: Any) -> Path:
    (folder / "scenario.yaml").write_text(json.dumps(keys, default=str))
    return folder / "scenario.yaml"


def _closed_loop(folder: Path, seconds: float, **more: Any) -> Path:
    law = [CLOSED_LOOP["controllers"][0] | {"period": 0.1}]
    keys = CLOSED_LOOP | {"controllers": law, "duration": seconds, "sample_period": 0.1}
    return _scenario(folder, plant=specimen("costless"), **keys, **more)


def _cli(*arguments: object) -> Command:
    return ["-m", "cosim", *arguments]


def _day(folder: Path, tenths: int) -> Command:
    return _cli("run", _closed_loop(folder, 8640 * tenths))


def _day_in_python(folder: Path, tenths: int) -> Command:
    return ["-c", "import cosim, sys; cosim.run(sys.argv[1])", _closed_loop(folder, 8640 * tenths)]


def _check(folder: Path, tenths: int) -> Command:
    command = _cli("check", _closed_loop(folder, 8640 * tenths))
    _measured([*command, "--accept"], folder)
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
    return _cli("run", _scenario(folder, plant=plants, duration=10_000, coupling="held"))


def _wide(tenths: int) -> Path:
    variables = "".join(
        f'<ScalarVariable name="part{n}.T" valueReference="0" description="Temperature {n}">'
        "<Real/></ScalarVariable>"
        for n in range(3000 * tenths)
    )
    end = "</ModelVariables>"
    return specimen("lag", edit=lambda xml: xml.replace(end, variables + end))


def _wide_run(folder: Path, tenths: int) -> Command:
    return _cli("run", _scenario(folder, plant=_wide(tenths), duration=100, inputs={"u": 1}))


def _write_log(folder: Path, rows: int, step: float) -> Path:
    inputs = np.random.default_rng(0).normal(size=rows // 50 + 1).repeat(50)[:rows]
    table = np.column_stack([step * np.arange(rows), inputs, lfilter([0, 0.1], [1, -0.9], inputs)])
    np.savetxt(folder / "log.csv", table, "%.10g", ",", header="time,u,y", comments="")
    return folder / "log.csv"


def _table(folder: Path, tenths: int) -> Command:
    rows = 100_000 * tenths
    inputs = {"u": {"csv": _write_log(folder, rows, 0.1), "between": "linear"}}
    timing = {"duration": rows / 10, "sample_period": 0.1}
    return _cli("run", _scenario(folder, plant=specimen("lag"), inputs=inputs, **timing))


def _sweep(folder: Path, tenths: int) -> Command:
    gains = {"controllers.law.options.gain": {"min": 0, "max": 1, "count": 1000 * tenths}}
    return _cli("run", _closed_loop(folder, 18, sweep=gains, metrics={"last": {"final": "y1"}}))


def _identify(folder: Path, tenths: int) -> Command:
    return _cli("identify", _write_log(folder, 2000 * tenths, 10), "--states", "y", "--inputs", "u")


CASES: dict[str, Callable[[Path, int], Command]] = {
    "`run`: 24 h at 0.1 s (a trace of 124 MB)": _day,
    "`cosim.run`: the same": _day_in_python,
    "`check`: the same": _check,
    "`run`: 50 coupled FMUs, 10,000 steps": _ring,
    "`run`: an FMU with 30,000 variables": _wide_run,
    "`inspect`: the same FMU": lambda _, tenths: _cli("inspect", _wide(tenths)),
    "`run`: an input table of 1,000,000 rows": _table,
    "`run`: a sweep of 10,000 runs": _sweep,
    "`identify`: 20,000 samples": _identify,
}


def commands(_arena: Arena, folder: Path) -> Iterator[Row]:
    """Whole processes, once each and with an empty cache."""
    for number, (title, case) in enumerate(CASES.items()):
        found = []
        for tenths in (1, 10):
            (place := folder / f"{number}-{tenths}").mkdir()
            found.append(_measured(case(place, tenths), place))
        (small, small_memory), (large, large_memory) = found
        yield Row(title, "a tenth of it", f"{small:.2f} s, {small_memory:.0f} MB")
        yield Row("", "all of it", f"{large:.2f} s, {large_memory:.0f} MB", large / small)
    seconds, memory = _measured(_cli("--help"), folder)
    yield Row("`cosim --help`", "", f"{seconds:.2f} s, {memory:.0f} MB")


def training(_arena: Arena, folder: Path) -> Iterator[Row]:
    """`cosim train`, whose size the paper fixes."""
    seconds, memory = _measured(_cli("train"), folder)
    yield Row("`cosim train`", "", f"{seconds:.0f} s, {memory:.0f} MB")


def writers(_arena: Arena, folder: Path) -> Iterator[Row]:
    """Each file of the 24 hour run, once its library is loaded."""
    times: dict[str, list[float]] = {}
    for tenths in (1, 1, 10):
        result = cosim.run(_closed_loop(folder, 8640 * tenths))
        trace, charts = result.runs[0].trace, partial(overview.charts_of, result)
        assert trace
        for name, write in {
            "The CSV trace": partial(write_trace, trace, folder / "trace.csv"),
            "plot.png": lambda r=result, c=charts: overview.as_png(r, c()),
            "report.html": lambda r=result, c=charts: overview.as_html(r, c()),
        }.items():
            began = time.perf_counter()
            write()  # type: ignore[operator]
            times.setdefault(name, []).append(time.perf_counter() - began)
    for name, (_, small, large) in times.items():
        yield Row(f"{name} of 24 h at 0.1 s", "a tenth of it", f"{small:.2f} s")
        yield Row("", "all of it", f"{large:.2f} s", large / small)
