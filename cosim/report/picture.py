"""Charts as a PNG picture.

Matplotlib spends its time on measuring and making ticks, so the charts stand on a fixed grid in
inches, without pyplot or a layout engine, and take turns on one set of axes, whose ticks are few.
It measures titles and legends.
"""

import functools
import io
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.ticker import (
    FuncFormatter,
    LogFormatter,
    MaxNLocator,
    MultipleLocator,
    ScalarFormatter,
)
from matplotlib.transforms import Affine2D, Affine2DBase, ScaledTranslation, Transform
from PIL import Image

from cosim.report.charts import (
    ALARM,
    DASHES,
    FAINT,
    INK,
    PIXELS,
    RULE,
    SHAPES,
    Chart,
    Line,
    groups,
    shape,
)
from cosim.report.text import clock, printable

Box = tuple[float, float, float, float]

DPI = 110
WIDTH, HEAD, ROW = PIXELS / DPI, 0.8, 2.5
LEFT, RIGHT, ABOVE, BELOW, GAP = 0.7, 0.25, 0.38, 0.47, 0.2
BAND_OPACITY = 0.14
LINE, LONGEST_LINE, MOST_LINES = 0.18, 150, 12
"""Of the text under the title: a line's height, its characters, and how many there may be."""
MARKERS = dict(zip(SHAPES, "osD^*PH", strict=True))

LOOK: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.edgecolor": "#9aa1ad",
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
    "points": {"linestyle": "", "marker": "o", "markersize": 4.5, "markeredgewidth": 0},
    "marks": {"linestyle": "", "marker": "o", "markerfacecolor": "white", "markeredgewidth": 1.6},
    "crosses": {"linestyle": "", "marker": "x", "markeredgewidth": 1.4},
    "triangles": {"linestyle": "", "marker": "v", "markersize": 7, "markeredgecolor": "white"},
    "tiles": {"linestyle": "", "marker": "s", "markersize": 6, "markeredgewidth": 0},
}


def as_png(title: str, subtitle: str, charts: Sequence[Chart]) -> bytes:
    """The charts in two columns, under a title and the legend that they share."""
    places = _places(charts)
    body = ROW * (places[-1][0] + 1 if places else 0)
    with matplotlib.rc_context(LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # A box in the picture says as much.
        figure = Figure((WIDTH, HEAD + body), DPI, facecolor="white")
        canvas = FigureCanvasAgg(figure)
        heading = _write(figure, LEFT, 0.38, title, size=14, weight="bold")
        lines = [x for one in subtitle.split("\n") for x in textwrap.wrap(one, LONGEST_LINE)]
        lines[MOST_LINES:] = ["... report.html has the rest"] * (len(lines) > MOST_LINES)
        for at, line in enumerate(lines):
            _write(figure, LEFT, 0.62 + LINE * at, line, color=FAINT)
        more = LINE * max(len(lines) - 1, 0)
        shared = [(group, color, "solid") for group, color in groups(charts).items()]
        room, shapes = WIDTH - LEFT - RIGHT, len(shared) > 1
        head = HEAD + more + _legend(figure, shared, heading, room, 10, 0.31 + more, shapes)
        spots = [(left, head + ROW * row, width) for row, left, width in places]
        taken = [_headed(figure, chart, *spot) for chart, spot in zip(charts, spots, strict=True)]
        figure.set_figheight(head + body)
        renderer = canvas.get_renderer()  # type: ignore[no-untyped-call]
        figure.patch.draw(renderer)
        plain = Axes(figure, (0, 0, 1, 1))
        for chart, spot, above in zip(charts, spots, taken, strict=True):
            is_plain = not (chart.log_x or chart.log_y or chart.y_names or chart.x_names)
            axes = _emptied(plain) if is_plain else Axes(figure, (0, 0, 1, 1))
            _arrange(axes, chart, _box(figure, *spot, above))
            axes.draw(renderer)
        figure.patch.set_visible(False)
        figure.draw(renderer)
    file, size, pixels = io.BytesIO(), canvas.get_width_height(), renderer.buffer_rgba()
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


def _headed(figure: Figure, chart: Chart, left: float, top: float, width: float) -> float:
    """Write a chart's words, and give the height that they take above its axes."""
    title = f"{chart.title} [{chart.unit}]" if chart.unit else chart.title
    heading = _write(figure, left + LEFT, top + ABOVE - 0.1, title, size=10, weight="bold")
    x_label = "time [h:mm:ss]" if chart.has_clock else chart.x_label
    _write(figure, left + width - RIGHT, top + ROW - 0.08, x_label, color=FAINT, ha="right")
    legend = _legend(figure, chart.legend, heading, width - LEFT - RIGHT, 8, 0.07, chart.has_shapes)
    return ABOVE + min(legend, ROW / 3)


def _box(figure: Figure, left: float, top: float, width: float, above: float) -> Box:
    """Where a chart's axes lie, in shares of the figure."""
    across, up = figure.get_size_inches()
    corner = (left + LEFT) / across, 1 - (top + ROW - BELOW) / up
    return *corner, (width - LEFT - RIGHT) / across, (ROW - above - BELOW) / up


def _emptied(axes: Axes) -> Axes:
    """Without the last chart. `Axes.clear` would drop the ticks too."""
    for artist in (*axes.lines, *axes.collections):
        artist.remove()
    axes.relim()
    axes.set(xlim=(0, 1), ylim=(0, 1), autoscale_on=True, ymargin=LOOK["axes.ymargin"])
    axes.xaxis.set_major_formatter(ScalarFormatter())
    return axes


def _arrange(axes: Axes, chart: Chart, box: Box) -> None:
    axes.set_position(box)
    _plot(axes, chart)
    axes.set_title("", y=1)  # A title that has a place is not measured against the ticks,
    for axis, ticks in ((axes.xaxis, 12 if chart.wide else 7), (axes.yaxis, 6)):
        axis.set_label_coords(0, 0)  # nor is a label.
        axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    if chart.has_clock:
        hours = MaxNLocator(6, steps=[1, 2, 3, 6, 10]).tick_values(0, axes.get_xlim()[1] / 3600)[1]
        axes.xaxis.set_major_locator(MultipleLocator(3600 * hours))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: clock(seconds)))
    for axis, scale, is_log in (
        (axes.xaxis, "xscale", chart.log_x),
        (axes.yaxis, "yscale", chart.log_y),
    ):
        if is_log:  # whose own labels are formulas, which would stand there as their source
            axes.set(**{scale: "log"})
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(LogFormatter())
    axes.yaxis.get_offset_text().set(x=-0.01, ha="right")  # "1e8", clear of the title
    if chart.y_names:
        axes.set_yticks([*chart.y_names], [printable(name) for name in chart.y_names.values()])
        axes.tick_params("y", pad=-3)  # inside the axes, where a long name has room
        for label in axes.get_yticklabels():
            label.set(horizontalalignment="left", verticalalignment="bottom")
    if chart.x_names:
        every = -(-len(chart.x_names) // 6)
        names = [printable(name)[-18:] for name in chart.x_names]
        axes.set_xticks(range(0, len(names), every), names[::every])


def _plot(axes: Axes, chart: Chart) -> None:
    for band in chart.bands:
        axes.fill_between(
            band.x,
            band.low,
            band.high,
            step="post" if band.held else None,
            color=band.color,
            alpha=BAND_OPACITY,
            linewidth=0,
        )
    for event in chart.events:
        axes.axvline(event, color="#c3c8d0", linewidth=0.8, zorder=1)
    for limit in chart.limits:
        axes.axhline(limit, color=ALARM, **STYLES["dashed"] | {"linewidth": 1})
    for shading in chart.shadings:
        spans = [(start, stop - start) for start, stop in shading.stretches]
        across, alpha = axes.get_xaxis_transform(), 0.12 / len(chart.shadings) ** 0.8
        axes.broken_barh(
            spans, (0, 1), transform=across, color=shading.color, alpha=alpha, linewidth=1
        )
    for position, line in enumerate(chart.lines):
        _curve(axes, line, position if chart.has_shapes else None)
    if chart.y_range:
        axes.set_ylim(chart.y_range)
    ends = [end for line in chart.lines if len(line.x) for end in line.x[[0, -1]]]
    if chart.link and ends and min(ends) < max(ends):
        axes.set_xlim(min(ends), max(ends))


def _curve(axes: Axes, line: Line, position: int | None) -> None:
    """With a `position`, it carries a few of its colour's shapes, beside those of the others."""
    x, y = line.x, line.y
    look = _look(line.color, line.style, shaped=position is not None)
    if line.style not in DASHES:
        look["markersize"] = look.get("markersize", 6) * line.size
    elif "marker" in look and len(x):
        places = ((0.2 + 0.382 * (position or 0)) % 1 + np.arange(5)) / 5
        rows = np.searchsorted(x, x[0] + places * (x[-1] - x[0])).clip(max=len(x) - 1)
        look["markevery"] = rows.tolist() if len(x) > 30 else []
    if line.style not in DASHES and np.isposinf(y).any():
        y, look["transform"] = np.full(len(x), 0.96), axes.get_xaxis_transform()
        axes.set_ymargin(0.16)
    axes.plot(x, y, drawstyle="steps-post" if line.held else "default", **look)


def _look(color: str, style: str, *, shaped: bool) -> dict[str, Any]:
    look = {"color": color, **STYLES[style]}
    if shaped and shape(color) and style in (*DASHES, "points"):
        look |= {"marker": MARKERS[shape(color)], "markeredgewidth": 0}
        look["markersize"] = 7.5 if shape(color) == "star" else 4.8
    return look


def _from_top(figure: Figure) -> Transform:
    """Inches from the upper left corner, which stay right when the figure grows."""
    corner = ScaledTranslation(0, 1, cast(Affine2DBase, figure.transFigure))
    return Affine2D().scale(DPI, -DPI) + corner


def _write(figure: Figure, x: float, y: float, text: str, **look: Any) -> Text:
    return figure.text(x, y, printable(text), transform=_from_top(figure), **look)


def _legend(
    figure: Figure,
    entries: Sequence[tuple[str, str, str]],
    title: Text,
    room: float,
    size: float,
    drop: float,
    shaped: bool,
) -> float:
    """A legend at the right of a title if there is room, and else in rows `drop` below it.

    Gives the height that it takes there.
    """
    if not entries:
        return 0.0
    handles: list[Artist] = [
        Patch(color=color, alpha=BAND_OPACITY, linewidth=0)
        if style == "band"
        else Line2D([], [], **_look(color, style, shaped=shaped))
        for _, color, style in entries
    ]
    labels = [printable(label) for label, _, _ in entries]
    place = functools.partial(
        figure.legend, handles, labels, fontsize=size, bbox_transform=_from_top(figure)
    )
    (x, y), columns = title.get_position(), len(entries)
    legend = place(ncols=columns, loc="lower right", bbox_to_anchor=(x + room, y + 0.03))
    if _size(title)[0] + GAP + _size(legend)[0] <= room:
        return 0.0
    while True:
        legend.remove()
        legend = place(ncols=columns, loc="upper left", bbox_to_anchor=(x, y + drop))
        width, height = _size(legend)
        if width <= room or columns == 1:
            return height + 0.05
        columns = max(1, int(columns * room / width))


def _size(artist: Artist) -> tuple[float, float]:
    box = artist.get_window_extent()
    return box.width / DPI, box.height / DPI
