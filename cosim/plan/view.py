"""A run as an interface's functions see it: under that interface's names, and in its units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cosim.trace import Trace
from cosim.units import SAME, Affine


@dataclass(frozen=True)
class Alias:
    """A signal of an interface that the run has under another name, or in another unit."""

    name: str
    unit: str
    column: str
    to_unit: Affine = SAME


def viewed(trace: Trace, aliases: Sequence[Alias]) -> Trace:
    """`trace` with each alias as a column. One whose column it lacks hides any namesake."""
    if not aliases:
        return trace
    hidden = {one.name for one in aliases}
    shown = [one for one in aliases if one.column in trace]
    columns = {name: column for name, column in trace.columns.items() if name not in hidden}
    for one in shown:
        columns[one.name] = one.to_unit.scale * trace[one.column] + one.to_unit.offset
    return replace(
        trace,
        columns=columns,
        units={**trace.units, **{one.name: one.unit for one in shown}},
        held=trace.held - hidden | {one.name for one in shown if one.column in trace.held},
        jumps={**trace.jumps, **{one.name: trace.steps_of(one.column) for one in shown}},
    )
