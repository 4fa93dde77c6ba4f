"""Stepping, triggers, requirements, studies, table formats, systems and pages, at size."""

import importlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.fixtures import specimen, specimens
from benchmarks.size.meter import Command
from benchmarks.size.runs import cli, closed_loop, scenario, write_log

_STEPPING = """
import cosim, sys
with cosim.Simulation(sys.argv[1], writes=["u"]) as simulation:
    while not simulation.ended:
        if simulation.time % 100 == 0:
            mark = simulation.save()
        simulation["u"] = 1 - simulation["y"] + simulation.time % 7
        simulation.advance(1)
    simulation.restore(mark)
    simulation.finish()
"""
_EPISODES = """
import cosim, sys
env = cosim.gym.Env(
    sys.argv[1], actions={"u": (-5, 5)}, observations=["y"], reward="-abs(y - 1)", in_process=True
)
for episode in range(int(sys.argv[2])):
    (y,), ended = env.reset(seed=episode)[0], False
    while not ended:
        (y,), _, _, ended, _ = env.step([1 - y])
"""
_GAIN = "controllers.law.options.gain"


def _lag(folder: Path, seconds: float, **keys: object) -> Path:
    given = {"plant": specimen("lag"), "duration": seconds, "inputs": {"u": 1}}
    return scenario(folder, **given | keys)


def _stepping(folder: Path, tenths: int) -> Command:
    return ["-c", _STEPPING, _lag(folder, 1000 * tenths)]


def _episodes(folder: Path, tenths: int) -> Command:
    return ["-c", _EPISODES, _lag(folder, 1000), 20 * tenths]


def _triggers(folder: Path, tenths: int) -> Command:
    triggers = [
        {"when": "y > 0.9", "for": "2 s", "set": {"u": 0}, "repeat": True},
        {"when": "y < 0.1", "set": {"u": 1}, "repeat": True},
    ]
    metrics = {"settling": {"settling_time": "y", "setpoint": "u", "band": 0.2}}
    return cli("run", _lag(folder, 8000 * tenths, triggers=triggers, metrics=metrics))


def _requirements(folder: Path, tenths: int) -> Command:
    window = f"{360 * tenths} s"
    requirements = {
        "low": {"never": "y > 2", "for": window},
        "bounded": {"always": "abs(y) < 10"},
        "back": {"when": "y > 1", "then": "y < 0", "within": window},
        "cycles": {"count": "y > 0", "max": 100 * tenths, "per": window},
    }
    inputs = {"u": {"csv": write_log(folder, 8640 * tenths, 1)}}
    keys = {"inputs": inputs, "sample_period": 0.1, "requirements": requirements}
    return cli("run", _lag(folder, 8640 * tenths - 1, **keys))


def _search(command: str, folder: Path, tenths: int) -> Command:
    keys = {"metrics": {"last": {"final": "y1"}}, "requirements": {"low": {"never": "y1 > 1e9 K"}}}
    goal = ["--minimise", "last"] if command == "tune" else []
    ranges = [f"--vary={path}=0.1..0.9" for path in (_GAIN, "inputs.u4", "inputs.u5")]
    return cli(command, closed_loop(folder, 18, **keys), *ranges, *goal, f"--runs={300 * tenths}")


def _calibrate(folder: Path, tenths: int) -> Command:
    log = write_log(folder, rows := 20_000 * tenths, 1)
    ranges = ["--vary=parameters.gain=0.5..2", "--vary=parameters.time_constant=1..20"]
    file = _lag(folder, rows - 1)
    return cli("calibrate", file, "--to", log, "--match=y", "--drive=u", *ranges)


def _workbook(log: pd.DataFrame, path: Path) -> None:
    log.to_excel(path, index=False, engine="xlsxwriter")


def _mdf(log: pd.DataFrame, path: Path) -> None:
    from asammdf import MDF

    with MDF() as file:
        file.append(log.set_index("time"))
        file.save(path)


def _modelica(log: pd.DataFrame, path: Path) -> None:
    from scipy.io import savemat

    names = np.array([[*f"{name:4}"] for name in log]).T.copy()
    matrices = {
        "Aclass": np.array([[*f"{x:11}"] for x in ("Atrajectory", "1.1", "", "binTrans")]),
        "name": names,
        "description": np.full_like(names, " "),
        "dataInfo": np.array([[0, 2, 2], [1, 2, 3], [0, 0, 0], [-1, -1, -1]], np.int32),
        "data_1": log["time"].to_numpy()[None, [0, -1]],
        "data_2": log.to_numpy().T.copy(),
    }
    savemat(path, matrices, format="4")


def _format(
    name: str, write: Callable[[pd.DataFrame, Path], object], rows: int, folder: Path, tenths: int
) -> Command:
    time = np.arange(rows * tenths // 10) / 10
    write(pd.DataFrame({"time": time, "u": np.sin(time), "y": np.cos(time)}), folder / name)
    return cli("run", _lag(folder, time[-1] // 1, inputs={"u": {"csv": name}}))


def _system(folder: Path, tenths: int) -> Command:
    specimens()
    ssp, count = importlib.import_module("ssp"), 20 * tenths
    parts = [ssp.component(f"p{n}", "lag", [ssp.bind({"y_start": n % 3})]) for n in range(count)]
    ring = [ssp.connect(f"p{n}:y", f"p{(n + 1) % count}:u") for n in range(count)]
    plant = ssp.pack(folder / "ring.ssp", ssp.description(parts, ring))
    return cli("run", scenario(folder, plant=plant, duration=100))


def _map(folder: Path, tenths: int) -> Command:
    sweep = {
        _GAIN: {"min": 0, "max": 1, "count": 10 * tenths},
        "inputs.u4": {"min": 1, "max": 9, "count": 10},
        "inputs.u5": [1, 2, 3],
    }
    metrics = {f"{kind}{n}": {kind: f"y{n}"} for kind in ("max", "mean") for n in range(1, 6)}
    return cli("run", closed_loop(folder, 18, sweep=sweep, metrics=metrics))


CASES: dict[str, Callable[[Path, int], Command]] = {
    "`Simulation`: 10,000 writes and steps, 100 marks, one `restore`": _stepping,
    "`gym.Env`: 200 episodes of 1,000 steps": _episodes,
    "`run`: triggers that fire 20,000 times": _triggers,
    "`run`: four requirements over 24 h at 0.1 s, with spans of 1 h": _requirements,
    "`tune`: 3,000 runs": partial(_search, "tune"),
    "`falsify`: 3,000 runs": partial(_search, "falsify"),
    "`calibrate`: 200,000 samples": _calibrate,
    "`run`: a workbook of 100,000 rows": partial(_format, "log.xlsx", _workbook, 10**5),
    "`run`: Parquet, 1,000,000 rows": partial(_format, "a.parquet", pd.DataFrame.to_parquet, 10**6),
    "`run`: MDF, 1,000,000 rows": partial(_format, "log.mf4", _mdf, 10**6),
    "`run`: a Modelica result of 1,000,000 rows": partial(_format, "log.mat", _modelica, 10**6),
    "`run`: an SSP of 200 components": _system,
    "`run`: a sweep of 3,000 runs over three keys, with ten metrics": _map,
}
