"""cosim beside its peers, each in a process of its own, on the same FMUs."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.integrate import solve_ivp

from benchmarks import work
from benchmarks.fixtures import ROOT, Row, specimen

PEERS = {"fmpy": "fmpy", "pyfmi": "pyfmi", "ecos": "ecospy", "libcosim": "libcosimpy"}
"""For each module in `tools`, the package that it needs."""
TOLERANCES = [10 ** (-n / 2) for n in range(6, 22)]


@dataclass(frozen=True)
class Arena:
    """Where the tools are installed, and how often each is timed."""

    pythons: Sequence[Path]
    repeats: int

    def peers(self) -> dict[str, Path]:
        """The Python to use for each peer that one of them has."""
        found: dict[str, Path] = {}
        for tool, package in PEERS.items():
            for python in self.pythons:
                if tool not in found and not _call(python, "-c", f"import {package}").returncode:
                    found[tool] = python
        return found

    def time(
        self, tool: str, python: Path, kind: str, *arguments: object, repeats: int = 0
    ) -> work.Timed:
        """The best of several times, and the answer."""
        count = repeats or self.repeats
        done = _call(python, "-m", "benchmarks.contender", f"with_{tool}", kind, count, *arguments)
        if done.returncode:
            raise RuntimeError(f"{tool} failed at {kind}:\n{done.stderr}")
        seconds, answer = json.loads(done.stdout.splitlines()[-1])
        return seconds, answer

    def ours(self, kind: str, *arguments: object, repeats: int = 0) -> work.Timed:
        """cosim's time and answer."""
        return self.time("cosim", Path(sys.executable), kind, *arguments, repeats=repeats)


def _call(python: Path, *arguments: object) -> subprocess.CompletedProcess[str]:
    environment = dict(os.environ)
    if python != Path(sys.executable):  # ecospy needs the TBB of its conda environment
        environment["LD_LIBRARY_PATH"] = str(python.parent.parent / "lib")
    command = [str(part) for part in (python, *arguments)]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def _same(tool: str, answer: list[float], expected: Sequence[float]) -> None:
    if not np.allclose(answer, expected, rtol=1e-9, atol=1e-9):
        raise RuntimeError(f"{tool} gives {answer[:10]}, but cosim {list(expected[:10])}")


def _costless(version: int = 2, units: tuple[str, str] = ("K", "K"), start: float = 0) -> Path:
    named = dict.fromkeys(work.INPUTS, units[0]) | dict.fromkeys(work.OUTPUTS, units[1])
    starts = {name: start * n for n, name in enumerate(work.OUTPUTS)}
    return specimen("costless", version, units=named, starts=starts, flags=["-DTOLERANT"])


def steps(arena: Arena, folder: Path) -> Iterator[Row]:
    """The cost of one step, and what FMI 3 and unit conversion add to cosim's."""
    csv = folder / "table.csv"
    header = ",".join(["time [s]", *(f"{name} [K]" for name in work.INPUTS)])
    np.savetxt(csv, work.table(), "%.12g", ",", header=header, comments="")

    def arguments(kind: str, version: int = 2, units: tuple[str, str] = ("K", "K")) -> list[Path]:
        more = {"coupled": [_costless(version, units, start=3)], "table": [csv]}
        return [_costless(version, units), *more.get(kind, [])]

    peers = arena.peers()
    for kind in ("controller", "coupled", "table"):
        ours, expected = arena.ours(kind, *arguments(kind))
        yield Row(f"Step: {kind}", "cosim", f"{ours / work.STEPS * 1e6:.2f} µs")
        for tool, python in peers.items():
            theirs, answer = arena.time(tool, python, kind, *arguments(kind))
            _same(tool, answer, expected)
            yield Row("", PEERS[tool], f"{theirs / work.STEPS * 1e6:.2f} µs", theirs / ours)
        newer, answer = arena.ours(kind, *arguments(kind, version=3))
        _same("FMI 3", answer, expected)
        converting, _ = arena.ours(kind, *arguments(kind, units=("degC", "degF")))
        for variant, seconds in (("FMI 3", newer), ("every port converted", converting)):
            yield Row(
                "", f"cosim, {variant}", f"{seconds / work.STEPS * 1e6:.2f} µs", seconds / ours
            )


def sweep(arena: Arena, _folder: Path) -> Iterator[Row]:
    """Runs per second."""
    ours, expected = arena.ours("sweep", _costless())
    theirs, answer = arena.time("fmpy", Path(sys.executable), "sweep", _costless())
    _same("fmpy", answer, expected)
    title = f"Sweep: {work.SWEEP_RUNS} runs of {work.SWEEP_STEPS} steps"
    yield Row(title, "cosim", f"{ours:.2f} s")
    yield Row("", "fmpy in a process pool", f"{theirs:.2f} s", theirs / ours)


def _robertson(_time: float, state: Sequence[float]) -> list[float]:
    a, b, c = state
    return [-0.04 * a + 1e4 * b * c, 0.04 * a - 1e4 * b * c - 3e7 * b * b, 3e7 * b * b]


def exchange(arena: Arena, _folder: Path) -> Iterator[Row]:
    """Model Exchange. Each tool gets the loosest tolerance at which it is as accurate as FMPy."""
    end = work.EXCHANGE_STEPS * work.EXCHANGE_STEP
    stiff = solve_ivp(_robertson, (0, end), [1, 0, 0], "Radau", rtol=1e-12, atol=1e-16).y[:, -1]
    problems = {
        "oscillator": {"position": np.cos(end), "speed": -np.sin(end)},
        "robertson": dict(zip("abc", stiff, strict=True)),
    }
    peers = arena.peers()
    tools = {"fmpy": peers["fmpy"], "cosim": Path(sys.executable)}
    tools |= {tool: python for tool, python in peers.items() if tool == "pyfmi"}
    for model, truth in problems.items():
        fmu, allowed = specimen(model, kind="model_exchange"), np.inf
        found: dict[str, tuple[float, float]] = {}
        for tool, python in tools.items():
            for tolerance in [1e-6] if tool == "fmpy" else TOLERANCES:
                seconds, answer = arena.time(tool, python, "exchange", fmu, tolerance, *truth)
                if (error := np.abs(np.subtract(answer, list(truth.values()))).max()) <= allowed:
                    break
            found[tool] = seconds, error
            allowed = found["fmpy"][1]
        ours = found["cosim"][0]
        for tool, (seconds, error) in sorted(found.items()):
            title, ratio = (
                (f"Model Exchange: {model}", None) if tool == "cosim" else ("", seconds / ours)
            )
            yield Row(title, f"{tool}, error {error:.0e}", f"{seconds * 1e3:.1f} ms", ratio)
