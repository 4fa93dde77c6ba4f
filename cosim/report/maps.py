"""A sweep's margins and leading metrics over two of its keys."""

from collections.abc import Iterator

import numpy as np

from cosim.outcome import Outcome
from cosim.report import page
from cosim.report.grid import Cell, Grid, assessed, status, value_cell
from cosim.report.page import Html
from cosim.report.sweep_charts import (
    MOST_MAPS,
    Mapped,
    SweptAxis,
    axes_of,
    is_small_grid,
    mapped,
    missing,
)
from cosim.report.text import heading, number_format, plain_unit


def tables(result: Outcome) -> Iterator[Html]:
    """A shaded table for each of the `mapped`, if the first two keys make a small grid."""
    axes = axes_of(result)
    if not is_small_grid(axes):
        return
    wanted = mapped(result)
    maps = []
    for shown, controller in wanted[:MOST_MAPS]:
        title = heading(shown.title, plain_unit(shown.unit))
        table = page.table(_table(result, shown, controller, *axes[:2]))
        maps.append([page.subheading(f"{title} under {controller}"), table])
    yield page.side_by_side(maps, width=170 + 75 * len(axes[1].levels))
    notes = ["Darker is worse, or higher if neither is better. A click on a cell shows its run."]
    if result.misses:
        notes.append("A cross marks a miss: of anything or, under a margin, of that requirement.")
    if len(axes) > 2:
        others = ", ".join(axis.name for axis in axes[2:])
        notes.append(f"Over {others}, a cell has a run that failed or missed, or else its darkest.")
    if len(wanted) > MOST_MAPS:
        notes.append(f"These are the first {MOST_MAPS} of {len(wanted)} maps.")
    yield page.paragraph(" ".join(notes) * bool(wanted), "faint")


def _table(
    result: Outcome, shown: Mapped, controller: str, down: SweptAxis, across: SweptAxis
) -> Grid:
    name, badness, missed = shown.title, shown.badness, missing(result, shown)
    known = badness[np.isfinite(badness)]
    low, size = (known.min(), np.ptp(known) or 1) if len(known) else (0, 1)
    spec = number_format(known.tolist())
    order = np.where(np.isnan(badness), -np.inf, badness)
    places: dict[tuple[float, float], list[int]] = {}
    for row, run in enumerate(result.runs):
        if run.controller == controller:
            places.setdefault((down.x[row], across.x[row]), []).append(row)

    def cell(rows: list[int]) -> Cell | str:
        if not rows:
            return ""
        row = max(rows, key=lambda at: (bool(result.runs[at].error), at in missed, order[at]))
        run = result.runs[row]
        if run.error:
            said = status(run)
        elif shown.requirement is None:
            said = value_cell(result.scenario.metrics[name], name, run, run.metrics, spec)
        elif np.isnan(badness[row]):
            said = assessed(run.requirements.get(shown.requirement))
        else:
            said = Cell(format(shown.values[row], spec.replace("z", "+")))
        shade = None if np.isnan(badness[row]) else min(float((badness[row] - low) / size), 1)
        return Cell(said.text, "bad" if row in missed else said.tone, f"run {row}", shade, row)

    table = [
        [down.value(y), *(cell(places.get((y, x), [])) for x in across.levels)] for y in down.levels
    ]
    return Grid([f"{across.name} →\n{down.name} ↓", *map(across.value, across.levels)], table)
