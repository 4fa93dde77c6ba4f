"""Charts of a sweep: each metric against each key, and the leading ones over two keys."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.metrics.expect import no_value
from cosim.outcome import Outcome
from cosim.plan import Metric
from cosim.report import ranking
from cosim.report.charts import ALARM, DASHES, Band, Chart, Line, Style, color
from cosim.report.listing import telling_keys
from cosim.report.sweep import swept_columns
from cosim.report.text import heading, level_texts, run_label, typeset
from cosim.trace import Array

MOST_POINTS = 300
"""For each controller in a chart. More are shown as their median and range, in `BINS` bins."""
BINS = 30
MOST_MAPS, MOST_LEVELS, MOST_TILES = 12, 16, 2500
LACKING: tuple[Style, ...] = ("triangles", "crosses")
"""Of runs without a value, and of failed runs."""
SHADES = ("#c98a12", "#c26410", "#ac3d1d", "#82203a", "#43104f")

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class SweptAxis:
    """A swept key: where each run stands on it, and the places' names if it has no numbers."""

    name: str
    unit: str
    x: Array
    names: Sequence[str] = ()

    @cached_property
    def levels(self) -> Array:
        """The places at which runs stand."""
        return np.unique(self.x[~np.isnan(self.x)])

    @cached_property
    def _texts(self) -> dict[float, str]:
        return level_texts(self.levels.tolist(), self.unit)

    def value(self, level: float) -> str:
        """A place in words."""
        return self.names[int(level)] if self.names else self._texts[level]


class Mapped(NamedTuple):
    """What a map shows of each run: a metric, or a requirement's margin."""

    title: str
    unit: str
    values: Array
    badness: Array
    lacking: str
    """What an infinite badness means."""
    requirement: str | None = None


def sweep_charts(result: Outcome) -> list[Chart]:
    """Maps, unless they fit in tables, and each metric against each key."""
    axes = axes_of(result)
    wanted = mapped(result)[:MOST_MAPS] if len(axes) > 1 and not is_small_grid(axes) else ()
    curves = (
        _against(result, name, metric, axis, axes)
        for name, metric in ranking.measured(result).items()
        for axis in axes
    )
    return [*(_map(result, *one, *axes[:2]) for one in wanted), *curves]


@ranking.kept
def axes_of(result: Outcome) -> list[SweptAxis]:
    """The keys that vary."""
    axes = [_axis(result, key, name) for key, name in telling_keys(result).items()]
    return [axis for axis in axes if len(axis.levels) > 1] or axes[:1]


def is_small_grid(axes: Sequence[SweptAxis]) -> bool:
    """Whether there are two keys, and the first two have few values."""
    return len(axes) > 1 and all(len(axis.levels) <= MOST_LEVELS for axis in axes[:2])


def mapped(result: Outcome) -> list[tuple[Mapped, str]]:
    """The content and the controller of each map: margins first, and then the leading metrics."""
    measured, controllers = ranking.measured(result), {x.controller: 0 for x in result.runs}
    found = []
    for name in ranking.required(result):
        margins = ranking.margins(result, name)
        margins[np.isinf(margins)] = np.nan
        rows = np.flatnonzero(~np.isnan(margins))
        if len(units := {result.runs[row].requirements[name].unit for row in rows}) == 1:
            found.append(Mapped(f"margin of {name}", units.pop(), margins, -margins, "", name))
    for name in [x for x in measured if x in result.scenario.leading] or [*measured][:3]:
        values, badness = ranking.values_of(result, name), ranking.badness(result, name)
        found.append(Mapped(name, measured[name].unit, values, badness, no_value(measured[name])))
    return [(one, controller) for one in found for controller in controllers]


def missing(result: Outcome, shown: Mapped) -> set[int]:
    """The rows that a map marks: those that miss its requirement or, for a metric, anything."""
    return {x.run for x in result.misses if shown.requirement in (None, x.requirement)}


def _axis(result: Outcome, key: str, name: str) -> SweptAxis:
    column = swept_columns(result)[key]
    if not isinstance(column.values, list):
        return SweptAxis(name, typeset(column.unit), column.values)
    places = {text: place for place, text in enumerate(dict.fromkeys(column.values))}
    x = np.array([places[text] for text in column.values], dtype=float)
    return SweptAxis(name, "", x, [text or "default" for text in places])


def _points(result: Outcome, look: Line, rows: Rows, said: Sequence[str] = ()) -> Line:
    """Some runs, each of which says which it is and opens on a click."""
    runs = ((row, result.runs[row]) for row in rows)
    names = [f"Run {row}: {run_label(run.controller, run.case)}" for row, run in runs]
    names = [f"{what}. {name}" for what, name in zip(said, names, strict=False)] or names
    return replace(look, x=look.x[rows], y=look.y[rows], names=names, rows=rows.tolist())


def _against(
    result: Outcome, name: str, metric: Metric, axis: SweptAxis, axes: list[SweptAxis]
) -> Chart:
    y = ranking.values_of(result, name)
    controllers = np.array([run.controller for run in result.runs])
    lacking = {
        no_value(metric): np.array([run.metrics.get(name, 0) is None for run in result.runs]),
        "failed": np.array([run.error is not None for run in result.runs]),
    }
    parts: list[Line | Band] = []
    for index, controller in enumerate(dict.fromkeys(controllers.tolist())):
        own = (controllers == controller) & ~np.isnan(axis.x)
        for look, rows in _families(axis, axes, Line(axis.x, y, color(index), controller)):
            parts += _curve(result, axis, np.flatnonzero(own & rows), look, len(axes) == 1)
        # Runs without a value must not vanish: they stand along the top.
        for (reason, where), style in zip(lacking.items(), LACKING, strict=True):
            if len(absent := np.flatnonzero(own & where)):
                top = Line(axis.x, np.full(len(y), np.inf), color(index), controller, reason, style)
                parts.append(_points(result, top, absent[:: -(-len(absent) // MOST_POINTS)]))
    lines = [part for part in parts if isinstance(part, Line)]
    bands = [part for part in parts if isinstance(part, Band)]
    x_label = heading(axis.name, axis.unit)
    return Chart(name, typeset(metric.unit), x_label, lines, bands, x_names=axis.names)


def _families(axis: SweptAxis, axes: list[SweptAxis], look: Line) -> Iterator[tuple[Line, Any]]:
    """A dash for each value of the other key, if there is one and it has few; else one for all."""
    others = [other for other in axes if other is not axis]
    if len(others) != 1 or axis.names or len(others[0].levels) > len(DASHES):
        yield look, True
        return
    [other] = others
    for level, style in zip(other.levels, DASHES, strict=False):
        label = (
            other.value(level)
            if other.names or other.unit
            else f"{other.name} {other.value(level)}"
        )
        yield replace(look, label=label, style=style), other.x == level


def _curve(
    result: Outcome, axis: SweptAxis, rows: Rows, look: Line, alone: bool
) -> Iterator[Line | Band]:
    """Few runs as points, joined if nothing else varies; many as their median and range."""
    rows = rows[np.argsort(look.x[rows], kind="stable")]
    x, y = look.x[rows], look.y[rows]
    distinct = len(np.unique(x)) == len(x)
    if len(x) <= MOST_POINTS and (distinct or axis.names or len(np.unique(x)) > BINS):
        if distinct and (alone or look.label) and not axis.names:
            yield replace(look, x=x, y=y)
        yield _points(result, replace(look, label="", style="points"), rows)
        return
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    if not len(x):
        return
    levels, bins = np.unique(x, return_inverse=True)
    if len(levels) > BINS and not axis.names:
        bins = bins * BINS // len(levels)
    members = np.split(np.argsort(bins), np.cumsum(np.bincount(bins))[:-1])
    centres = np.array([x[rows].mean() for rows in members])
    low, median, high = (
        np.array([pick(y[rows]) for rows in members]) for pick in (np.min, np.median, np.max)
    )
    yield Band(centres, low, high, look.color, look.group, "range")
    yield replace(look, x=centres, y=median, label=f"{look.label} median".strip())


def _map(
    result: Outcome, shown: Mapped, controller: str, up: SweptAxis, across: SweptAxis
) -> Chart:
    """A tile for each run, darker and larger for a worse value. Of very many, the worst nearby."""
    name, values, unit = shown.title, shown.values, typeset(shown.unit)
    badness = np.where([run.error is None for run in result.runs], shown.badness, np.inf)
    missed = np.isin(np.arange(len(values)), [*missing(result, shown)])
    own = np.array([run.controller == controller for run in result.runs])
    rows = np.flatnonzero(own & ~np.isnan(badness + up.x + across.x))
    rows = rows[np.lexsort((-badness[rows], ~missed[rows] & np.isfinite(badness[rows])))]
    title = f"{name} under {controller}"
    if len(rows) > MOST_TILES:
        cells = [np.searchsorted(x.levels, x.x[rows]) * 40 // len(x.levels) for x in (up, across)]
        rows = rows[np.unique(cells[0] * 40 + cells[1], return_index=True)[1]]
        title += ", worst runs nearby"
    known = badness[np.isfinite(badness)]
    edges = np.histogram_bin_edges(known, len(SHADES))
    shades = np.where(np.isfinite(badness), np.searchsorted(edges[1:-1], badness), len(SHADES))
    lines = []
    for shade in np.unique(shades[rows]):
        some = rows[shades[rows] == shade]
        if shade == len(SHADES):
            label = " or ".join(filter(None, ["failed", shown.lacking]))
            look = Line(across.x, up.x, ALARM, "", label, "crosses")
            said = ["Failed" if result.runs[row].error else shown.lacking for row in some]
        else:
            label = f"{values[some].min():.4g} to {values[some].max():.4g} {unit}"
            look = Line(across.x, up.x, SHADES[shade], "", label, "tiles", size=0.6 + 0.15 * shade)
            said = [f"{name} = {values[row]:.6g} {unit}".strip() for row in some]
        marked = replace(look, label="missed", style="triangles")
        for kind, where in ((look, ~missed[some]), (marked, missed[some])):
            if kind is look or where.any():  # The legend has a shade even if all its runs miss.
                lines.append(_points(result, kind, some[where], [*compress(said, where)]))
    return Chart(
        f"{title}, over {up.name}",
        up.unit,
        heading(across.name, across.unit),
        sorted(lines, key=lambda line: line.label == "missed"),
        x_names=across.names,
        y_names=dict(enumerate(up.names)),
    )
