"""What a plot shows, apart from how a picture or a page draws it."""

import colorsys
import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from cosim.trace import Array

Style = Literal[
    "solid", "dashed", "dotted", "dashdot", "points", "marks", "crosses", "triangles", "tiles"
]

DASHES: tuple[Style, ...] = ("solid", "dashed", "dotted", "dashdot")
COLORS = ("#2563eb", "#d96c06", "#0b9466", "#9b4dca", "#db2777", "#0891b2", "#8a6d1f", "#475569")
SHAPES = ("circle", "square", "diamond", "triangle", "star", "plus", "hex")
"""Each colour has one, for readers and printers that cannot tell colours apart."""
INK, FAINT, RULE, ALARM = "#1f2937", "#5b6472", "#e5e7eb", "#c81e1e"
TIME = "time [s]"
"""The label of a time axis. A long one is shown in hours, minutes and seconds."""
LONG_TIME = 3 * 3600
MOST_EVENTS = 40
"""More event lines than this would hide the curves."""
PIXELS = 1320
"""The width of a picture."""


@dataclass(frozen=True, eq=False)
class Line:
    """A curve, or a set of points. NaN leaves a gap. A point at infinity stands along the top."""

    x: Array
    y: Array
    color: str = INK
    group: str = ""
    """Its entry in the legend that all charts share, such as a controller."""
    label: str = ""
    """Its entry in its own chart's legend, such as a signal."""
    style: Style = "solid"
    held: bool = False
    """Whether each value holds until the next."""
    names: Sequence[str] = ()
    """For points: what a page says of each when the pointer rests on it."""
    rows: Sequence[int] = ()
    """For points: the run of a sweep that a click on each one shows."""
    jumps: Sequence[float] = ()
    """Where a curve that is not `held` steps all the same."""
    size: float = 1.0
    """Of its points, against the usual."""


@dataclass(frozen=True, eq=False)
class Band:
    """A shaded area between two curves."""

    x: Array
    low: Array
    high: Array
    color: str = FAINT
    group: str = ""
    label: str = ""
    held: bool = False


Part = TypeVar("Part", Line, Band)


@dataclass(frozen=True)
class Shading:
    """Stretches of the horizontal axis in which something is wrong."""

    stretches: Sequence[tuple[float, float]]
    label: str
    group: str = ""
    color: str = ALARM


@dataclass(frozen=True)
class Chart:
    """One pair of axes."""

    title: str
    unit: str
    x_label: str
    lines: Sequence[Line]
    bands: Sequence[Band] = ()
    limits: Sequence[float] = ()
    """Heights of horizontal lines."""
    events: Sequence[float] = ()
    """Places of vertical lines."""
    x_names: Sequence[str] = ()
    """For an axis of names, those at 0, 1, 2 and so on."""
    y_names: Mapping[float, str] = field(default_factory=dict)
    """The ticks of a vertical axis of names."""
    y_range: tuple[float, float] | None = None
    """What the vertical axis shows; by default, everything."""
    link: str = ""
    """On a page, charts with the same link zoom together."""
    wide: bool = False
    """Whether it takes a whole row."""
    log_x: bool = False
    log_y: bool = False
    shadings: Sequence[Shading] = ()
    low: bool = False
    """Whether a page gives it less height."""

    def as_seen(self) -> "Chart":
        """Without the rows of its curves that nobody could see in a picture."""
        buckets = PIXELS if self.wide else PIXELS // 2
        lines = [_thinned(x, ["y"], buckets) if x.style in DASHES else x for x in self.lines]
        bands = [_thinned(band, ["low", "high"], buckets) for band in self.bands]
        return replace(self, lines=lines, bands=bands)

    @property
    def has_clock(self) -> bool:
        """Whether its horizontal axis is a time that is long enough for hours and minutes."""
        ends = (line.x[-1] for line in self.lines if len(line.x))
        return self.x_label == TIME and max(ends, default=0) > LONG_TIME

    @property
    def has_shapes(self) -> bool:
        """Whether its curves have several colours, so that each carries its colour's shape."""
        return len({line.color for line in self.lines if shape(line.color)}) > 1

    @property
    def legend(self) -> list[tuple[str, str, str]]:
        """Text, colour and style of its own entries; grey where several colours share one."""
        parts = [(line.label, line.color, str(line.style)) for line in self.lines]
        parts += [(band.label, band.color, "band") for band in self.bands]
        parts += [(one.label, one.color, "band") for one in self.shadings]
        entries: dict[str, tuple[str, str, str]] = {}
        for label, color, style in parts:
            if label:
                mixed = label in entries and entries[label][1] != color
                entries[label] = (label, FAINT if mixed else color, style)
        return [*entries.values(), *[("limit", ALARM, "dashed")] * bool(self.limits)]


def color(index: int) -> str:
    """The colour of the n-th of several things that are compared."""
    if index < len(COLORS):
        return COLORS[index]
    hue, lightness = 0.27 + 0.381966 * (index - len(COLORS)), (0.22, 0.33, 0.28)[index % 3]
    return "#" + "".join(f"{round(255 * x):02x}" for x in colorsys.hls_to_rgb(hue, lightness, 0.75))


@functools.cache
def shape(tint: str) -> str:
    """The shape that goes with a `color`. Other colours have none."""
    return next((SHAPES[n % len(SHAPES)] for n in range(200) if color(n) == tint), "")


def groups(charts: Iterable[Chart]) -> dict[str, str]:
    """The legend that the charts share, with the colour of each entry."""
    found: dict[str, str] = {}
    for chart in charts:
        for line in chart.lines:
            if line.group and line.color != ALARM:
                found.setdefault(line.group, line.color)
    return found


def telling_rows(curves: Sequence[Array], buckets: int) -> NDArray[np.intp]:
    """The rows that draw the same picture as all rows, if it is `buckets` pixels wide.

    These are the first, lowest, highest and last of each bucket, so no peak is lost.
    """
    count = len(curves[0])
    if count <= 4 * buckets:
        return np.arange(count)
    size = -(-count // buckets)
    starts = np.arange(0, count, size)
    rows = [starts, starts + size - 1]
    for curve in curves:
        table = np.pad(curve, (0, -count % size), "edge").reshape(-1, size)
        gaps = np.isnan(table)
        rows.append(starts + np.where(gaps, np.inf, table).argmin(axis=1))
        rows.append(starts + np.where(gaps, -np.inf, table).argmax(axis=1))
    return np.unique(np.minimum(np.concatenate(rows), count - 1))


def _thinned(part: Part, curves: Sequence[str], buckets: int) -> Part:
    rows = telling_rows([getattr(part, name) for name in curves], buckets)
    return replace(part, **{name: getattr(part, name)[rows] for name in ("x", *curves)})
