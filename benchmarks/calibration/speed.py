"""Six parameters of the heat pump: cosim and its peers, each from the start of its process.

python -m benchmarks.calibration.speed [--aixcalibuha PYTHON] [--repeats 3]

The peers stop at cosim's residual, give or take 0.1%, and compute no intervals.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import cosim
from benchmarks.calibration import problem
from benchmarks.fixtures import ROOT
from cosim.trace import Array

FMU = ROOT / "fmus" / "co2_heat_pump.fmu"
SCENARIO = {
    "plant": "co2_heat_pump",
    "duration": problem.DURATION,
    "inputs": problem.CONSTANTS | problem.SCHEDULES,
}
VARY = [f"parameters.{name}={x[2]}..{x[3]}" for name, x in problem.PARAMETERS.items()]
FUNCTION = f"""
import sys, cosim
cosim.calibrate(sys.argv[1], to=sys.argv[2], vary={VARY!r})
"""


def measure(bench: Path) -> None:
    """The plant with other parameters, and seeded noise."""
    truth = {f"parameters.{name}": x[0] for name, x in problem.PARAMETERS.items()}
    [run] = cosim.run(SCENARIO, overrides=truth, in_process=True).runs
    table = run.frame[[*problem.NOISE]]
    noise = problem.SIZES * np.random.default_rng(0).normal(size=table.shape)
    (table + noise).to_csv(bench, index_label="time")


def _clocks() -> Array:
    used = os.times()
    return np.array([time.perf_counter(), used.children_user + used.children_system])


def timed(repeats: int, *command: object) -> tuple[Array, str]:
    """The least wall time and CPU time of a command, and what it prints."""
    times, words = [], [*map(str, command)]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    for _ in range(repeats):
        began = _clocks()
        done = subprocess.run(words, cwd=ROOT, env=environment, capture_output=True, text=True)
        times.append(_clocks() - began)
        if done.returncode:
            raise RuntimeError(done.stderr)
    return np.min(times, axis=0), done.stdout


def main() -> None:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--aixcalibuha", metavar="PYTHON", help="an interpreter that has it")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scenario, bench = Path(name, "replay.yaml"), Path(name, "bench.csv")
        scenario.write_text(json.dumps(SCENARIO))
        measure(bench)
        options = ["--to", bench, "--out", Path(name, "out"), *(f"--vary={x}" for x in VARY)]
        command = sys.executable, "-m", "cosim", "calibrate", scenario, *options, "--json"
        ours, printed = timed(given.repeats, *command)
        study = json.loads(printed)
        reached = problem.residual(np.array([study["scores"][x]["rmse"] for x in problem.NOISE]))
        function, _ = timed(given.repeats, sys.executable, "-c", FUNCTION, scenario, bench)
        print("| Tool | Runs | Residual | Wall, s | CPU, s | Both, over the command's |")
        print("|---" * 6 + "|")

        def show(tool: str, runs: object, residual: float, seconds: Array) -> None:
            times = "{:.1f} | {:.1f} | {:.2f}, {:.2f}".format(*seconds, *seconds / ours)
            print(f"| {tool} | {runs} | {residual:.4f} | {times} |", flush=True)

        show("`cosim calibrate`, with its files", study["runs"], reached, ours)
        show("`cosim.calibrate`", study["runs"], reached, function)
        peers = {"SciPy around FMPy": (sys.executable, "with_scipy")}
        if given.aixcalibuha:
            peers["AixCaliBuHA"] = given.aixcalibuha, "with_aixcalibuha"
        for tool, (python, module) in peers.items():
            module = f"benchmarks.calibration.{module}"
            seconds, printed = timed(
                given.repeats, python, "-m", module, FMU, bench, 1.001 * reached
            )
            runs, residual = printed.split()[-2:]
            show(tool, runs, float(residual), seconds)


if __name__ == "__main__":
    main()
