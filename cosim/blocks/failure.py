"""Reads from a failed run's memory what failed and when."""

import traceback

import numpy as np

from cosim.blocks.layout import Layout
from cosim.engine import kernel
from cosim.engine.memory import CLOCK, FINISHED, RUNNING, Memory
from cosim.errors import SimulationError
from cosim.trace import Trace
from cosim.units import SAME

MOST_INPUTS = 12
LOG_LINES = 10


def cause_of(error: BaseException) -> str:
    """An exception in one line, with the place in the user's code if there is one."""
    if isinstance(error, SimulationError):
        return str(error)
    if isinstance(error, SystemExit):
        return f"it called exit({error.code!r})"
    last = traceback.extract_tb(error.__traceback__)[-1]
    if last.filename == kernel.FILENAME and isinstance(error, TypeError | ValueError):
        return f"{error}; step must return a tuple with one number for each signal in `writes`"
    place = "" if last.filename == kernel.FILENAME else f" ({last.filename}:{last.lineno})"
    return f"{type(error).__name__}: {error}{place}"


def explain(
    layout: Layout, memory: Memory, cause: str, log: str, culprit: str | None
) -> tuple[str, Trace]:
    """The error message of a run, and its trace up to the failure.

    A NaN is blamed on the block that wrote it, not on the one that choked on it later. `culprit`
    is for a failure while the finished trace was being scored.
    """
    job, rows = layout.job, memory.rows()
    block, row, count = memory.header[RUNNING], np.array(memory.row), None
    found = None if memory.header[FINISHED] else memory.first_not_finite(rows)
    if found:
        count, row = found[0], rows[found[0]].copy()
    if not memory.header[FINISHED] and (found := memory.first_not_finite(row[np.newaxis])):
        signal = list(layout.slots)[found[1]]
        block = layout.writers.get(signal, 0)
        cause = f"{signal} is {'NaN' if np.isnan(row[found[1]]) else 'infinite'}"

    time = row[CLOCK] - float(job.warm_up)
    when = f"t = {time:.10g} s" + (" (in the warm-up)" if time < 0 else "")
    lines = [f"{layout.blocks[block]} failed at {when}: {cause}"]
    if memory.header[FINISHED]:
        block, lines = 0, [f"{culprit or 'a metric'} failed after the run: {cause}"]
    if read := _read_by(layout, block)[:MOST_INPUTS]:
        values = {name: layout.stored.get(name, SAME)(row[layout.slots[name]]) for name in read}
        shown = (f"{name} = {x:.6g} {job.units[name]}".strip() for name, x in values.items())
        lines.append(f"  last inputs: {', '.join(shown)}")
    return "\n".join(lines + log_lines(log)), layout.trace(memory, count)


def log_lines(log: str) -> list[str]:
    """The end of a log, as an error message ends."""
    last = log.strip().splitlines()[-LOG_LINES:]
    return ["  last log lines:", *(f"    {line[:300]}" for line in last)] if last else []


def _read_by(layout: Layout, block: int) -> list[str]:
    job = layout.job
    reads = [
        [],
        *([link.signal for link in plant.inputs.values()] for plant in job.plants),
        *([link.signal for link in formula.operands] for formula in job.formulas),
        *([sensor.signal] for sensor in job.sensors),
        *([link.signal for link in control.reads] for control in job.controls),
    ]
    return reads[block]
