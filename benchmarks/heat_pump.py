"""The shipped heat pump: the whole command, the framework's share of a run, and two workers."""

import ctypes
import functools
import json
import math
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

import cosim
from benchmarks.fixtures import ROOT, Row
from benchmarks.side_by_side import Arena
from benchmarks.tools.with_fmpy import started, unzipped
from cosim.report.summary import as_json

FMU = str(ROOT / "fmus" / "co2_heat_pump.fmu")
SCENARIO = "scenarios/cold_start_-20.yaml"


def _process(*command: object) -> tuple[float, float]:
    """The seconds until a command has printed its first line, and until it ends."""
    began = time.perf_counter()
    arguments = [sys.executable, *map(str, command)]
    with subprocess.Popen(
        arguments, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as run:
        assert run.stdout
        for line in run.stdout:
            if b"peak_discharge_pressure" in line:
                break
        printed = time.perf_counter() - began
        run.communicate()
    if run.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed")
    return printed, time.perf_counter() - began


def command(arena: Arena, folder: Path) -> Iterator[Row]:
    """`cosim run`, from the start of the process, against a script that does the same."""
    ours = ("-m", "cosim", "run", SCENARIO, "--controller", "bfnn", "--out", folder / "ours")
    theirs = ("-m", "benchmarks.tools.cold_start_script", FMU, folder)
    times = np.min([(*_process(*ours), *_process(*theirs)) for _ in range(arena.repeats)], axis=0)
    ours_found = json.loads((folder / "ours/metrics.json").read_text())["runs"][0]["metrics"]
    for name, value in json.loads((folder / "metrics.json").read_text()).items():
        if not math.isclose(value, ours_found[name], rel_tol=1e-3):
            raise RuntimeError(f"{name} is {value} in the script, but {ours_found[name]} in cosim")
    for stage, (mine, script) in (("the table", times[0::2]), ("all files", times[1::2])):
        yield Row(f"`cosim run` with bfnn: {stage}", "cosim", f"{mine:.2f} s")
        yield Row("", "script, to the same point", f"{script:.2f} s", script / mine)


def _best(functions: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The best time of each function. They take turns."""
    times = [
        [timeit.timeit(function, "gc.enable()", number=1) for function in functions]
        for _ in range(rounds)
    ]
    return [min(column) for column in zip(*times, strict=True)]


def _replay(trace: cosim.Trace) -> None:
    """The FMI calls of a run and nothing else, through ctypes with ready-made arguments."""
    variables = unzipped(FMU)[1].modelVariables
    inputs, outputs = ([v for v in variables if v.causality == c] for c in ("input", "output"))
    first = {variable.name: float(trace[variable.name][0]) for variable in inputs}
    starts = {name: limits.start for name, limits in _limits().items()}
    slave = started(
        FMU, first | starts | {"start_temperature": first["ambient_temperature"] + 273.15}
    )
    library, component = ctypes.CDLL(slave.dll._name), ctypes.c_void_p(slave.component)
    written, read = (
        (ctypes.c_uint * len(side))(*(v.valueReference for v in side)) for side in (inputs, outputs)
    )
    rows = np.column_stack([trace[variable.name] for variable in inputs])
    found, now, size = (ctypes.c_double * len(outputs))(), ctypes.c_double(), ctypes.c_double(1)
    for now.value, row in enumerate(np.ctypeslib.as_ctypes(rows[:-1])):
        library.fmi2SetReal(component, written, len(inputs), row)
        library.fmi2DoStep(component, now, size, 1)
        library.fmi2GetReal(component, read, len(outputs), found)
    slave.fmi2FreeInstance(slave.component)
    if not np.allclose(found, [trace[variable.name][-1] for variable in outputs], rtol=1e-4):
        raise RuntimeError("the replay ends elsewhere than the run")


@functools.cache
def _limits() -> dict[str, cosim.Limits]:
    return dict(cosim.describe_plant("co2_heat_pump").limits)


def overhead(arena: Arena, _folder: Path) -> Iterator[Row]:
    """`cosim.run` against a bare replay of the same calls."""
    for name in ("rule", "bfnn"):
        run = functools.partial(cosim.run, ROOT / SCENARIO, controllers=name)
        trace = run()[name].trace
        assert trace
        bare, ours = _best([functools.partial(_replay, trace), run], 10 * arena.repeats)
        yield Row(f"Cold start with {name}", "bare replay of its FMI calls", f"{bare * 1e3:.1f} ms")
        yield Row("", "`cosim.run`", f"{ours * 1e3:.1f} ms", ours / bare)


def workers(arena: Arena, _folder: Path) -> Iterator[Row]:
    """A sweep of the cold start on one worker and on two."""
    sweep = {"inputs.ambient_temperature": {"min": -20, "max": 0, "count": 200}}
    scenario = {
        "extends": str(ROOT / SCENARIO),
        "controllers": "rule",
        "expect": None,
        "sweep": sweep,
    }
    run = functools.partial(cosim.run, scenario)
    if as_json(run(jobs=1)) != as_json(run(jobs=2)):
        raise RuntimeError("one worker and two give different results")
    two, one = _best([functools.partial(run, jobs=jobs) for jobs in (2, 1)], arena.repeats)
    yield Row("Sweep: 200 cold starts", "two workers", f"{two:.2f} s")
    yield Row("", "one worker", f"{one:.2f} s", one / two)
