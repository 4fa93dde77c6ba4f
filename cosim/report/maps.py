"""A sweep's leading metrics over two of its keys."""

from collections.abc import Iterator

import numpy as np

from cosim.outcome import Outcome
from cosim.report import page, ranking
from cosim.report.grid import Cell, Grid, status, value_cell
from cosim.report.page import Html
from cosim.report.sweep_charts import MOST_MAPS, SweptAxis, axes_of, is_small_grid, mapped
from cosim.report.text import heading, number_format, plain_unit


def tables(result: Outcome) -> Iterator[Html]:
    """A shaded table for each metric and controller, if the first two keys make a small grid."""
    axes = axes_of(result)
    if not is_small_grid(axes):
        return
    wanted = mapped(result)
    maps = []
    for name, controller in wanted[:MOST_MAPS]:
        title = heading(name, plain_unit(result.scenario.metrics[name].unit))
        table = page.table(_table(result, name, controller, *axes[:2]))
        maps.append([page.subheading(f"{title} under {controller}"), table])
    yield page.side_by_side(maps, width=170 + 75 * len(axes[1].levels))
    notes = ["Darker is worse, or higher if neither is better. A click on a cell shows its run."]
    if len(axes) > 2:
        notes.append(f"Each cell has its darkest run over {', '.join(x.name for x in axes[2:])}.")
    if len(wanted) > MOST_MAPS:
        notes.append(f"These are the first {MOST_MAPS} of {len(wanted)} maps.")
    yield page.paragraph(" ".join(notes) * bool(wanted), "faint")


def _table(result: Outcome, name: str, controller: str, down: SweptAxis, across: SweptAxis) -> Grid:
    metric, badness = result.scenario.metrics[name], ranking.badness(result, name)
    known = badness[np.isfinite(badness)]
    low, size = (known.min(), np.ptp(known) or 1) if len(known) else (0, 1)
    spec = number_format(known.tolist())
    missed = {miss.run for miss in result.misses if miss.metric == name}
    places: dict[tuple[float, float], list[int]] = {}
    for row, run in enumerate(result.runs):
        if run.controller == controller:
            places.setdefault((down.x[row], across.x[row]), []).append(row)

    def cell(rows: list[int]) -> Cell | str:
        if not rows:
            return ""
        row = max(rows, key=lambda at: (bool(result.runs[at].error), at in missed, badness[at]))
        run = result.runs[row]
        shown = status(run) if run.error else value_cell(metric, name, run, run.metrics, spec)
        shade = None if np.isnan(badness[row]) else min(float((badness[row] - low) / size), 1)
        return Cell(shown.text, "bad" if row in missed else shown.tone, f"run {row}", shade, row)

    table = [
        [down.value(y), *(cell(places.get((y, x), [])) for x in across.levels)] for y in down.levels
    ]
    return Grid([f"{across.name} →\n{down.name} ↓", *map(across.value, across.levels)], table)
