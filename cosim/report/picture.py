"""Charts as a PNG picture.

Matplotlib spends its time on measuring text and on making ticks, so the layout is fixed in
inches here, without pyplot or a layout engine, and the ticks are few.
"""

import io
import warnings
from collections.abc import Sequence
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
    "legend.columnspacing": 1.2,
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
    height = HEAD + ROW * (places[-1][0] + 1 if places else 0)
    with matplotlib.rc_context(LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # A box in the picture says as much.
        figure = Figure((WIDTH, height), DPI, facecolor="white")
        _write(figure, LEFT, height - 0.38, title, size=14, weight="bold")
        _write(figure, LEFT, height - 0.62, subtitle[:160], color=FAINT)
        shared = [(group, color, "solid") for group, color in groups(charts).items()]
        _legend(figure, shared, WIDTH - RIGHT, height - 0.4, size=10)
        for chart, (row, left, width) in zip(charts, places, strict=True):
            _draw(figure, chart, left, height - HEAD - ROW * (row + 1), width)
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
    inner = (width - LEFT - RIGHT, ROW - ABOVE - BELOW)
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
    title = f"{chart.title} [{chart.unit}]" if chart.unit else chart.title
    _write(figure, left + LEFT, top, title, size=10, weight="bold")
    _write(figure, right, bottom + 0.08, chart.x_label, color=FAINT, ha="right")
    crowded = 1.3 * len(title) + sum(len(entry[0]) + 7 for entry in chart.legend) > 14.5 * inner[0]
    if crowded:
        _legend(figure, chart.legend, left + LEFT, bottom + 0.05, size=8, loc="lower left")
    else:
        _legend(figure, chart.legend, right, top - 0.03, size=8)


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


def _legend(
    figure: Figure,
    entries: Sequence[tuple[str, str, str]],
    x: float,
    y: float,
    size: int,
    loc: Any = "lower right",
) -> None:
    if not entries:
        return
    handles: list[Artist] = [
        Patch(color=color, alpha=BAND_OPACITY, linewidth=0)
        if style == "band"
        else Line2D([], [], color=color, **STYLES[style])
        for _, color, style in entries
    ]
    figure.legend(
        handles,
        [printable(label) for label, _, _ in entries],
        loc=loc,
        ncols=min(len(entries), 8),
        fontsize=size,
        bbox_to_anchor=(x, y),
        bbox_transform=figure.dpi_scale_trans,
    )
