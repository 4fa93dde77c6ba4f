"""The instants at which outputs follow an input at once.

Metrics have a point just before such an instant. If its row still shows the old outputs beside the
new inputs, they also have one just after it. The times of both kinds are the `jumps` of ``time``.
"""

from dataclasses import replace

import numpy as np

from cosim.trace import Array, Trace

EDGE = 15
"""In gaps: how long before an instant a formula may have switched that does so at the instant."""


def noted(block: Trace, added: Array, gaps: Array) -> Trace:
    """A block to which points will be `added`. The sides of its instants are `gaps` from them."""
    instants = block.time
    before, at, after = (added.searchsorted(instants + n * gaps) for n in (-EDGE, 0, 1.5))
    steps = np.concatenate([[x.time for x in block.events if x.is_step], *block.jumps.values()])
    is_marked = ((before < at) | (instants == 0)) & (at < after)
    is_marked |= (before < at) & np.isin(instants, steps)
    return replace(block, jumps={**block.jumps, "time": instants[is_marked]})


def settled(block: Trace) -> Trace:
    """With the new outputs at each such instant, in place of the old ones."""
    time = block.time
    rows = time.searchsorted(block.jumps.get("time", ()))
    rows = rows[rows < len(time) - 1]
    has_after = time[rows + 1] - time[rows] < 3 * (time[rows] - time[rows - 1])
    if not len(rows := rows[has_after | (time[rows] == 0)]):
        return block
    kept = np.delete(np.arange(len(time)), rows)
    columns = {name: column[kept] for name, column in block.columns.items()}
    return replace(block, columns=columns | {"time": np.delete(time, rows + 1)})


def between(block: Trace, start: float, stop: float) -> Trace:
    """A span of a settled block. What outputs do at its very end belongs to what comes after."""
    part = block.between(start, stop)
    if len(part) < 2 or stop not in block.jumps.get("time", ()):
        return part
    stepped = {"time", *block.held, *(x.signal for x in block.events if x.time == stop)}
    moving = (name for name in part.columns if name not in stepped)
    old = {name: np.append(part[name][:-1], part[name][-2]) for name in moving}
    return replace(part, columns={**part.columns, **old})
