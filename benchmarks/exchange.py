"""Model Exchange. Each tool gets the loosest tolerance at which it is as accurate as FMPy."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import work
from benchmarks.fixtures import ROOT, Row, specimen
from benchmarks.side_by_side import OURS, Arena, Entry, rows, started

TOLERANCES = [10 ** (-n / 4) for n in range(16, 41)]
USUAL, FINEST = 1e-6, 1e-9
"""FMPy's tolerances: for the error to be matched, and for the solution that counts as true."""


def exchange(arena: Arena, _folder: Path) -> Iterator[Row]:
    """The error is the largest in any row, relative to the range of its output."""
    pyfmi = arena.python_with("pyfmi")
    tools = {"cosim": OURS} | ({"pyfmi": pyfmi} if pyfmi else {})
    for name in work.PROBLEMS:
        entries = dict(_entries(name, tools))
        times = arena.race("exchange", dict(sorted(entries.items())))
        yield from rows(f"Model Exchange: {name}", times, lambda time: f"{time * 1e3:.1f} ms")


def _entries(name: str, tools: dict[str, Path]) -> Iterator[tuple[str, Entry]]:
    model = work.PROBLEMS[name].model
    is_shipped = model.endswith(".fmu")
    fmu = ROOT / "fmus" / model if is_shipped else specimen(model, kind="model_exchange")

    def solutions(tool: str, *tolerances: float) -> Iterator[NDArray[np.float64]]:
        with started("exchange", (tool, tools.get(tool, OURS), [name, fmu])) as once:
            for tolerance in tolerances:
                yield np.reshape(once(tolerance)[1], (work.PROBLEMS[name].steps + 1, -1))

    def error_of(solution: NDArray[np.float64]) -> float:
        return float((np.abs(solution - truth) / np.ptp(truth, axis=0)).max())

    truth, usual = solutions("fmpy", FINEST, USUAL)
    yield f"fmpy, error {error_of(usual):.1e}", ("fmpy", OURS, [name, fmu, USUAL])
    for tool, python in tools.items():
        errors = zip(TOLERANCES, map(error_of, solutions(tool, *TOLERANCES)), strict=True)
        tolerance, error = next(one for one in errors if one[1] <= error_of(usual))
        yield f"{tool}, error {error:.1e}", (tool, python, [name, fmu, tolerance])
