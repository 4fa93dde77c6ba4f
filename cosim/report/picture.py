"""Charts as a PNG picture.

Matplotlib spends its time on measuring text and on making ticks, so the layout is fixed in
inches here, without pyplot or a layout engine, and the ticks are few.
"""

import io
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from PIL import Image

from cosim.report.charts import ALARM, FAINT, INK, RULE, Chart, groups, thinned
from cosim.report.text import printable

DPI = 110
WIDTH, HEAD, ROW = 12.0, 0.8, 2.5
LEFT, RIGHT, ABOVE, BELOW = 0.7, 0.25, 0.38, 0.47
BAND_OPACITY = 0.14

LOOK: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.edgecolor": "#c3c8d0",
    "axes.facecolor": "white",
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 7),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.ymargin": 0.07,
    "grid.color": RULE,
    "xtick.color": "#c3c8d0",
    "xtick.labelcolor": FAINT,
    "ytick.labelcolor": FAINT,
    "ytick.left": False,
    "legend.frameon": False,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0,
    "legend.columnspacing": 1.1,
    "legend.handlelength": 1.7,
    "legend.labelspacing": 0.3,
    "legend.handletextpad": 0.5,
}
STYLES: dict[str, dict[str, Any]] = {
    "solid": {"linewidth": 1.5},
    "dashed": {"linewidth": 1.3, "linestyle": (0, (4, 2))},
    "dotted": {"linewidth": 1.2, "linestyle": (0, (1, 1.6))},
    "dashdot": {"linewidth": 1.2, "linestyle": "-."},
    "points": {"linestyle": "", "marker": "o", "markersize": 3.5, "markeredgewidth": 0},
    "marks": {"linestyle": "", "marker": "o", "markerfacecolor": "white", "markeredgewidth": 1.6},
    "crosses": {"linestyle": "", "marker": "x", "markeredgewidth": 1.4},
}


def as_png(title: str, subtitle: str, charts: Sequence[Chart]) -> bytes:
    """The charts in two columns, under a title and the legend that they share."""
    places = _places(charts)
    shared = _Legend([(group, color, "solid") for group, color in groups(charts).items()], 10)
    room = WIDTH - LEFT - RIGHT
    head = HEAD + shared.height(room, _inches(title, 16))
    height = head + ROW * (places[-1][0] + 1 if places else 0)
    with matplotlib.rc_context(LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # A box in the picture says as much.
        figure = Figure((WIDTH, height), DPI, facecolor="white")
        _write(figure, LEFT, height - 0.38, title, size=14, weight="bold")
        _write(figure, LEFT, height - 0.62, subtitle[:160], color=FAINT)
        shared.draw(figure, LEFT, height - (0.38 if head == HEAD else 0.62), room, head == HEAD)
        for chart, (row, left, width) in zip(charts, places, strict=True):
            _draw(figure, chart, left, height - head - ROW * (row + 1), width)
        canvas = FigureCanvasAgg(figure)
        pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    file = io.BytesIO()
    Image.frombytes("RGB", size, pixels, "raw", "RGBX").save(file, "png", compress_level=2)
    return file.getvalue()


def _places(charts: Sequence[Chart]) -> list[tuple[int, float, float]]:
    """The row, the left edge and the width of each chart."""
    places, slot = [], 0
    for chart in charts:
        slot += chart.wide and slot % 2
        places.append((slot // 2, slot % 2 * WIDTH / 2, WIDTH if chart.wide else WIDTH / 2))
        slot += 1 + chart.wide
    return places


def _draw(figure: Figure, chart: Chart, left: float, bottom: float, width: float) -> None:
    across, up = figure.get_size_inches()
    title = f"{chart.title} [{chart.unit}]" if chart.unit else chart.title
    legend, room = _Legend(chart.legend, 8), width - LEFT - RIGHT
    taken = min(legend.height(room, _inches(title, 11.5)), ROW / 3)
    inner = (room, ROW - ABOVE - BELOW - taken)
    axes = figure.add_axes(
        ((left + LEFT) / across, (bottom + BELOW) / up, inner[0] / across, inner[1] / up)
    )
    _plot(axes, chart, buckets=int(inner[0] * DPI))
    axes.set_title("", y=1)  # A title that has a place is not measured against the ticks,
    for axis, ticks in ((axes.xaxis, 12 if chart.wide else 7), (axes.yaxis, 6)):
        axis.set_label_coords(0, 0)  # nor is a label.
        axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    if chart.x_names:
        every = -(-len(chart.x_names) // 6)
        names = [printable(name)[-18:] for name in chart.x_names]
        axes.set_xticks(range(0, len(names), every), names[::every])
    right, top = left + width - RIGHT, bottom + ROW - ABOVE + 0.1
    _write(figure, left + LEFT, top, title, size=10, weight="bold")
    _write(figure, right, bottom + 0.08, chart.x_label, color=FAINT, ha="right")
    legend.draw(figure, left + LEFT, top, room, beside=not taken)


def _plot(axes: Axes, chart: Chart, buckets: int) -> None:
    for band in chart.bands:
        x, low, high = thinned(band, buckets)
        axes.fill_between(
            x,
            low,
            high,
            step="post" if band.held else None,
            color=band.color,
            alpha=BAND_OPACITY,
            linewidth=0,
        )
    for event in chart.events:
        axes.axvline(event, color="#c3c8d0", linewidth=0.8, zorder=1)
    for limit in chart.limits:
        axes.axhline(limit, color=ALARM, **STYLES["dashed"] | {"linewidth": 1})
    for line in chart.lines:
        drawstyle = "steps-post" if line.held else "default"
        x, y = thinned(line, buckets)
        axes.plot(x, y, color=line.color, drawstyle=drawstyle, **STYLES[line.style])
    if chart.y_range:
        axes.set_ylim(chart.y_range)
    ends = [end for line in chart.lines if len(line.x) for end in line.x[[0, -1]]]
    if chart.link and ends and min(ends) < max(ends):
        axes.set_xlim(min(ends), max(ends))


def _write(figure: Figure, x: float, y: float, text: str, **look: Any) -> None:
    figure.text(x, y, printable(text), transform=figure.dpi_scale_trans, **look)


def _inches(text: str, size: float) -> float:
    """About how wide a text is."""
    return 0.55 * len(text) * size / 72


@dataclass(frozen=True)
class _Legend:
    """It stands at the right of a title if there is room, and else in rows below it."""

    entries: Sequence[tuple[str, str, str]]
    size: float

    def _width(self, label: str) -> float:
        return _inches(label, self.size) + 3.3 * self.size / 72

    def _columns(self, room: float) -> int:
        widths = [self._width(label) for label, _, _ in self.entries]
        return len(widths) if sum(widths) <= room else max(1, int(room / max(widths)))

    def height(self, room: float, title: float) -> float:
        """What it needs below a title of this width."""
        if not self.entries or title + sum(self._width(entry[0]) for entry in self.entries) <= room:
            return 0.0
        return math.ceil(len(self.entries) / self._columns(room)) * 1.5 * self.size / 72

    def draw(self, figure: Figure, left: float, line: float, room: float, beside: bool) -> None:
        """Draw it beside or below the line of a title."""
        if not self.entries:
            return
        handles: list[Artist] = [
            Patch(color=color, alpha=BAND_OPACITY, linewidth=0)
            if style == "band"
            else Line2D([], [], color=color, **STYLES[style])
            for _, color, style in self.entries
        ]
        figure.legend(
            handles,
            [printable(label) for label, _, _ in self.entries],
            loc="lower right" if beside else "upper left",
            ncols=self._columns(room),
            fontsize=self.size,
            bbox_to_anchor=(left + room, line - 0.03) if beside else (left, line - 0.07),
            bbox_transform=figure.dpi_scale_trans,
        )
