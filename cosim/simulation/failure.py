"""Reads from a failed run's memory what failed and when."""

import os
import traceback
from numbers import Real
from pathlib import Path

import numpy as np

from cosim.engine import kernel
from cosim.engine.memory import CLOCK, FINISHED, RUNNING, Memory
from cosim.errors import SimulationError
from cosim.shortage import described, shortage
from cosim.simulation.layout import Layout
from cosim.trace import Trace
from cosim.units import SAME
from cosim.workers.channel import log_lines

MOST_INPUTS = 12
_OURS = (str(Path(__file__).parents[1]) + os.sep, kernel.FILENAME)
_LIBRARIES = (*(str(Path(one).parent) + os.sep for one in (os.__file__, np.__path__[0])), "<")


def cause_of(error: BaseException) -> str:
    """An exception in one line, with the place in the user's code if there is one."""
    if isinstance(error, SimulationError):
        return str(error)
    if isinstance(error, SystemExit):
        return f"it called exit({error.code!r})"
    frames = foreign_frames(error)
    own = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)]
    if found := shortage(error):
        return described(found) + (f" ({own[-1].filename}:{own[-1].lineno})" if own else "")
    if frames:
        last = (own or frames)[-1]
        cause = f"{type(error).__name__}: {error} ({last.filename}:{last.lineno})"
        if isinstance(error, FileNotFoundError) and not Path(str(error.filename)).is_absolute():
            return f"{cause}; a run starts in an empty folder, so take the file as a `Path` option"
        return cause
    return _bad_values(error) or f"{type(error).__name__}: {error}"


def foreign_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """The calls outside cosim that led to an exception."""
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if not frame.filename.startswith(_OURS)]


def calls_to(error: BaseException) -> list[traceback.FrameSummary]:
    """The calls that are worth showing: cosim's own only where the fault may be its own."""
    if _bad_values(error):
        return foreign_frames(error)
    return foreign_frames(error) or list(traceback.extract_tb(error.__traceback__))


def _bad_values(error: BaseException) -> str | None:
    """The cause, if the kernel, or its limiter, could not use what a controller gave it."""
    for frame, _ in list(traceback.walk_tb(error.__traceback__))[-2:]:
        if not frame.f_code.co_filename.startswith(kernel.FILENAME):
            continue
        if isinstance(error, AttributeError):
            return f"{error}; set each attribute in `records` in __init__ or start"
        if not isinstance(recorded := frame.f_locals.get("value"), Real | np.bool_ | None):
            return f"it recorded {recorded!r:.60}; an attribute in `records` is a number, or None"
        if isinstance(error, TypeError | ValueError):
            return (
                "step must return a tuple with one number for each signal in `writes`, "
                f"as in `return (speed,)`: {error}"
            )
    return None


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

    if "crashed" in cause and 0 < block <= len(job.plants):
        from cosim.fmi.openmodelica import crashes_at_terminate  # the parent loads no FMU

        if crashes_at_terminate(job.plants[block - 1].fmu.file.path):
            cause += (
                "; an earlier `cosim build` made it, and then terminate() crashes: build it again"
            )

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
