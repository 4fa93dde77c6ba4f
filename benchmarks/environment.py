"""`cosim.gym.Env` beside fmugym: a step, and a reset."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import work
from benchmarks.fixtures import ROOT, Row
from benchmarks.side_by_side import OURS, Arena, Entry, costless, rows

HEAT_PUMP = ROOT / "fmus" / "co2_heat_pump.fmu"
AGREEMENT = 2e-3
"""Of the answers: the solver takes other steps, and fmugym as it comes rounds to float32."""


def environment(arena: Arena, _folder: Path) -> Iterator[Row]:
    """In process, as fmugym always is, and isolated."""
    theirs = arena.python_with("fmugym")

    def entries(*arguments: object, plain: bool = False) -> dict[str, Entry]:
        found: dict[str, Entry] = {
            "cosim, in process": ("cosim", OURS, ["in_process", *arguments]),
            "cosim, isolated": ("cosim", OURS, ["isolated", *arguments]),
        }
        if theirs:
            found["fmugym, tuned"] = "fmugym", theirs, ["tuned", *arguments]
        if theirs and plain:
            found["fmugym, as it comes"] = "fmugym", theirs, ["plain", *arguments]
        return found

    def steps(title: str, contenders: dict[str, Entry]) -> Iterator[Row]:
        times = arena.race("env_step", contenders, AGREEMENT)
        return rows(f"Step: {title}", times, lambda seconds: f"{seconds * 1e6:.1f} µs")

    yield from steps(
        "no cost", entries("costless", costless(), work.STEP, work.STEP, "random", plain=True)
    )
    for period in (1, 10):
        for kind in ("constant", "random"):
            contenders = entries("heat_pump", HEAT_PUMP, period, 1, kind, plain=period == 1)
            if theirs and period > 1:  # cosim cannot: the protection acts each second
                arguments = ["tuned", "heat_pump", HEAT_PUMP, period, period, kind]
                contenders["fmugym, tuned, in one FMU step"] = "fmugym", theirs, arguments
                arguments = ["watchful", "heat_pump", HEAT_PUMP, period, 1, kind]
                contenders["fmugym, tuned, reading each second"] = "fmugym", theirs, arguments
            yield from steps(f"heat pump, {period} s, {kind} actions", contenders)
    times = arena.race("env_reset", entries("heat_pump", HEAT_PUMP), AGREEMENT)
    yield from rows("Reset: heat pump", times, lambda seconds: f"{seconds * 1e3:.1f} ms")
