"""cosim beside its peers, each in a process of its own, on the same FMUs."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import work
from benchmarks.contender import ANSWER
from benchmarks.fixtures import ROOT, Row, specimen

PEERS = {"fmpy": "fmpy", "pyfmi": "pyfmi", "ecos": "ecospy", "libcosim": "libcosimpy"}
"""For each module in `tools`, the package that it needs."""
TRIES = 3
"""In each round. The very first also pays for imports, caches and worker processes."""
OURS = Path(sys.executable)
CONVERTING = "cosim, every port converted"

Entry = tuple[str, Path, Sequence[object]]
"""A tool, the Python that has it, and the arguments for its work."""


@dataclass(frozen=True)
class Arena:
    """Where the tools are installed, and how often each is timed."""

    pythons: Sequence[Path]
    repeats: int
    earlier: Path | None = None
    """A Python with another version of cosim, to compare with."""

    def python_with(self, package: str) -> Path | None:
        """The first Python that has `package`."""
        commands = ((one, [str(one), "-c", f"import {package}"]) for one in self.pythons)
        having = (
            one
            for one, command in commands
            if not subprocess.run(command, env=_environment(one), capture_output=True).returncode
        )
        return next(having, None)

    def peers(self) -> dict[str, Path]:
        """The Python to use for each peer that one of them has."""
        found = {tool: self.python_with(package) for tool, package in PEERS.items()}
        return {tool: python for tool, python in found.items() if python}

    def race(
        self, kind: str, entries: Mapping[str, Entry], agreement: float = 1e-9
    ) -> dict[str, float]:
        """The best time of each entry. They take turns, so that a busy moment hits all alike."""
        best = dict.fromkeys(entries, np.inf)
        expected = None
        with ExitStack() as stack:
            tries = {name: stack.enter_context(started(kind, x)) for name, x in entries.items()}
            for name in [*entries] * TRIES * self.repeats:
                seconds, answer = tries[name]()
                best[name], expected = min(best[name], seconds), expected or answer
                own_answer = kind in ("exchange", "system") or name == CONVERTING
                if not (own_answer or np.allclose(answer, expected, agreement, agreement)):
                    raise RuntimeError(f"{name} gives {answer[:10]}, and not {expected[:10]}")
        return best


@contextmanager
def started(kind: str, entry: Entry) -> Iterator[Callable[..., work.Timed]]:
    """A tool in a process of its own. Each call does the work once, with any further arguments."""
    tool, python, arguments = entry
    command = map(str, (python, "-m", "benchmarks.contender", f"with_{tool}", kind, *arguments))
    # In the checkout, every Python would import this cosim instead of its own.
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        Path(folder, "benchmarks").symlink_to(ROOT / "benchmarks")
        with subprocess.Popen(
            [*command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd=folder,
            env=_environment(python),
            text=True,
        ) as process:

            def once(*more: object) -> work.Timed:
                print(*more, file=process.stdin, flush=True)
                for line in process.stdout or ():
                    if line.startswith(ANSWER):
                        seconds, answer = json.loads(line.removeprefix(ANSWER))
                        return seconds, answer
                raise RuntimeError(f"{tool} failed at {kind}:\n{Path(log.name).read_text()}")

            yield once


def _environment(python: Path) -> dict[str, str]:
    environment = dict(os.environ)
    if python != OURS:  # ecospy needs the TBB of its conda environment
        environment["LD_LIBRARY_PATH"] = str(python.parent.parent / "lib")
    return environment


def costless(version: int = 2, units: tuple[str, str] = ("K", "K"), start: float = 0) -> Path:
    """The FMU that costs nothing."""
    named = dict.fromkeys(work.INPUTS, units[0]) | dict.fromkeys(work.OUTPUTS, units[1])
    starts = {name: start * n for n, name in enumerate(work.OUTPUTS)}
    return specimen("costless", version, units=named, starts=starts, flags=["-DTOLERANT"])


def steps(arena: Arena, folder: Path) -> Iterator[Row]:
    """The cost of one step, and what FMI 3 and unit conversion add to cosim's."""
    csv = folder / "table.csv"
    header = ",".join(["time [s]", *(f"{name} [K]" for name in work.INPUTS)])
    np.savetxt(csv, work.table(), "%.12g", ",", header=header, comments="")

    def arguments(kind: str, version: int = 2, units: tuple[str, str] = ("K", "K")) -> list[Path]:
        more = {"coupled": [costless(version, units, start=3)], "table": [csv]}
        return [costless(version, units), *more.get(kind, [])]

    peers = {} if arena.earlier else arena.peers()
    for kind in ("controller", "coupled", "table", *["slower"] * bool(arena.earlier)):
        entries: dict[str, Entry] = {"cosim": ("cosim", OURS, arguments(kind))}
        if arena.earlier:
            entries["cosim, earlier"] = "cosim", arena.earlier, arguments(kind)
        else:
            entries |= {
                PEERS[tool]: (tool, python, arguments(kind)) for tool, python in peers.items()
            }
            entries["cosim, FMI 3"] = "cosim", OURS, arguments(kind, version=3)
            entries[CONVERTING] = "cosim", OURS, arguments(kind, units=("degC", "degF"))
        times = arena.race(kind, entries)
        yield from rows(f"Step: {kind}", times, lambda time: f"{time / work.STEPS * 1e6:.2f} µs")


def rows(title: str, times: Mapping[str, float], shown: Callable[[float], str]) -> Iterator[Row]:
    """Each time beside the first."""
    (first, ours), *others = times.items()
    yield Row(title, first, shown(ours))
    yield from (Row("", who, shown(seconds), seconds / ours) for who, seconds in others)


def sweep(arena: Arena, _folder: Path) -> Iterator[Row]:
    """Runs per second."""
    entries = {tool: (tool, OURS, [costless()]) for tool in ("cosim", "fmpy")}
    if arena.earlier:
        entries["cosim, earlier"] = "cosim", arena.earlier, [costless()]
    title = f"Sweep: {work.SWEEP_RUNS} runs of {work.SWEEP_STEPS} steps"
    yield from rows(title, arena.race("sweep", entries), lambda seconds: f"{seconds:.2f} s")
