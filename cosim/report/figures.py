"""Charts as the data that a page's scripts draw."""

from collections.abc import Iterator, Sequence
from typing import Any

from cosim.report.charts import DASHES, Chart, shape
from cosim.report.packing import Series, packed
from cosim.report.text import typeset


def described(charts: Sequence[Chart], budget: int) -> tuple[list[dict[str, Any]], bytes]:
    """What is to be drawn in each chart, and the bytes that hold all their numbers."""
    series = [one for chart in charts for one in _series(chart)]
    places, numbers = packed(series, budget)
    each = iter(places)
    return [_chart(chart, each) for chart in charts], numbers


def _series(chart: Chart) -> Iterator[Series]:
    yield from (Series(band.x, (band.low, band.high)) for band in chart.bands)
    yield from (Series(line.x, (line.y,), line.style in DASHES) for line in chart.lines)


def _chart(chart: Chart, places: Iterator[dict[str, object]]) -> dict[str, Any]:
    bands = [
        {"color": x.color, "group": x.group, "style": "band", "held": x.held, **next(places)}
        for x in chart.bands
    ]
    lines = [
        {
            **{
                key: getattr(x, key) for key in ("color", "group", "label", "style", "held", "size")
            },
            **{key: list(getattr(x, key)) for key in ("names", "rows", "jumps")},
            "shape": shape(x.color),
            **next(places),
        }
        for x in chart.lines
    ]
    sizes = {line.label: line.size for line in chart.lines}
    return {
        "title": chart.title,
        "unit": typeset(chart.unit),
        "xLabel": "time [h:mm:ss]" if chart.has_clock else chart.x_label,
        "clock": chart.has_clock,
        "xNames": list(chart.x_names),
        "yNames": list(chart.y_names.items()),
        "yRange": chart.y_range,
        "logX": chart.log_x,
        "logY": chart.log_y,
        "link": chart.link,
        "limits": list(chart.limits),
        "events": list(chart.events),
        "shadings": list(chart.shadings),
        "shapes": chart.has_shapes,
        "legend": [
            {"label": label, "color": color, "style": style, "size": sizes.get(label, 1)}
            | {"shape": shape(color) if chart.has_shapes else ""}
            for label, color, style in chart.legend
        ],
        "series": [*bands, *lines],
    }
