"""The parts of an HTML page that is one file and works offline.

Every function takes plain text, which it escapes, and gives `Html`. Plots are drawn by the copy of
plotly.js that the plotly package carries; its slow Python side is never used.
"""

import html
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any, NewType

import numpy as np
import orjson

from cosim import __version__
from cosim.report.charts import ALARM, DASHES, Band, Chart, Line, groups, thinned
from cosim.report.grid import Grid, Tone
from cosim.report.text import printable
from cosim.trace import Array

Html = NewType("Html", str)

POINTS = 250_000
"""In one set of plots. Longer curves are thinned, and keep their peaks."""

_PLOT = '<figure class="chart'
_STYLES: dict[str, dict[str, Any]] = {
    "solid": {"width": 1.8},
    "dashed": {"width": 1.5, "dash": "6px,3px"},
    "dotted": {"width": 1.4, "dash": "2px,3px"},
    "dashdot": {"width": 1.4, "dash": "7px,3px,2px,3px"},
    "points": {"size": 5},
    "marks": {"size": 9, "color": "white"},
    "crosses": {"size": 7, "symbol": "x-thin"},
    "triangles": {"size": 10, "symbol": "triangle-down"},
}


def document(title: str, subtitle: str, *parts: Html) -> str:
    """A whole page."""
    body = "\n".join(parts)
    scripts = []
    if _PLOT in body:
        library = files("plotly") / "package_data" / "plotly.min.js"
        scripts = [library.read_text("utf-8"), asset("page.js")]
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<title>{escape(title)}</title>\n<link rel="icon" href="data:,">',
            f"<style>\n{asset('page.css')}{asset('table.css')}</style>\n</head>\n<body>\n<main>",
            f"<header><h1>{escape(title)}</h1><p>{escape(subtitle)}</p></header>",
            body,
            f"<footer>cosim {__version__}</footer>\n</main>",
            *(f"<script>{script}</script>" for script in scripts),
            "</body>\n</html>\n",
        ]
    )


def section(title: str, *parts: Html) -> Html:
    """A card with a heading; nothing if all its parts are empty."""
    body = "\n".join(filter(None, parts))
    return Html(body and f"<section><h2>{escape(title)}</h2>\n{body}</section>")


def folded(title: str, *parts: Html) -> Html:
    """Parts that open on a click."""
    body = "\n".join(filter(None, parts))
    return Html(body and f"<details><summary>{escape(title)}</summary>\n{body}</details>")


def paragraph(text: str, tone: Tone = "") -> Html:
    """A sentence or two."""
    return Html(text and f'<p class="{tone}">{escape(text)}</p>')


def notice(label: str, lines: Sequence[str], tone: Tone = "") -> Html:
    """Messages in a coloured box."""
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    box = f'<div class="notice {tone}"><strong>{escape(label)}</strong><ul>{items}</ul></div>'
    return Html(items and box)


def verdict(headline: str, lines: Sequence[str] = (), tone: Tone = "") -> Html:
    """What a page comes to, for its top: good, bad or neither, and the reasons."""
    return notice(headline, lines or [""], tone)


def preformatted(text: str) -> Html:
    """A log or a listing."""
    return Html(text and f"<pre>{escape(text)}</pre>")


def table(grid: Grid) -> Html:
    """A table; nothing if it has no rows."""

    def kind(column: int) -> str:
        return "label" if column < grid.labels else "number"

    head = "".join(f'<th class="{kind(at)}">{escape(t)}</th>' for at, t in enumerate(grid.header))
    rows = "\n".join(
        "<tr>"
        + "".join(
            f'<td class="{f"{kind(at)} {cell.tone}".strip()}"'
            + (f' title="{escape(cell.hint)}"' if cell.hint else "")
            + f">{escape(cell.text)}</td>"
            for at, cell in enumerate(row)
        )
        + "</tr>"
        for row in grid.cells()
    )
    content = f"<table><thead><tr>{head}</tr></thead><tbody>\n{rows}</tbody></table>"
    return Html(rows and f'<div class="cosim-table">{content}</div>')


def facts(values: Mapping[str, Any]) -> Html:
    """Names and their values, such as provenance. Nested names are joined with dots."""
    items = "".join(
        f"<dt>{escape(name)}</dt><dd>{escape(str(value))}</dd>"
        for name, value in flattened(values).items()
    )
    return Html(items and f"<dl>{items}</dl>")


def flattened(values: Mapping[str, Any]) -> dict[str, Any]:
    """Nested mappings as one, with dotted keys."""
    flat = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            flat.update({f"{key}.{inner}": leaf for inner, leaf in flattened(value).items()})
        else:
            flat[str(key)] = value
    return flat


def plots(charts: Sequence[Chart]) -> Html:
    """Zoomable charts in two columns, under the legend that they share."""
    if not charts:
        return Html("")
    curves = sum(len(chart.lines) + 2 * len(chart.bands) for chart in charts)
    buckets = int(np.clip(POINTS // (4 * max(curves, 1)), 500, 5000))
    buttons = "".join(
        f'<button aria-pressed="true" data-group="{escape(group)}">'
        f"{_swatch(color, 'solid')}{escape(group)}</button>"
        for group, color in groups(charts).items()
    )
    hint = "Drag to zoom, double-click to reset" + (", click a name to hide it" if buttons else "")
    figures = "\n".join(_figure(chart, buckets) for chart in charts)
    return Html(f'<div class="plots"><nav>{buttons}<span>{hint}</span></nav>\n{figures}</div>')


def escape(text: str) -> Html:
    """Text as it must be written in an element or in a quoted attribute."""
    return Html(html.escape(printable(text)))


def asset(name: str) -> str:
    """One of this package's style sheets and scripts."""
    return (files("cosim.report") / name).read_text("utf-8")


def _swatch(color: str, style: str) -> str:
    return f'<i class="swatch {style}" style="color:{escape(color)}"></i>'


def _figure(chart: Chart, buckets: int) -> str:
    traces = [trace for band in chart.bands for trace in _band(band, buckets)]
    traces += [_line(line, buckets) for line in chart.lines]
    plot = {
        "traces": traces,
        "xLabel": _markup(chart.x_label),
        "xNames": [_markup(name) for name in chart.x_names],
        "yNames": [[value, _markup(name)] for value, name in chart.y_names.items()],
        "limits": list(chart.limits),
        "limitColor": ALARM,
        "events": list(chart.events),
        "yRange": chart.y_range,
        "link": chart.link,
    }
    data = orjson.dumps(plot, option=orjson.OPT_SERIALIZE_NUMPY).decode().replace("<", "\\u003c")
    legend = "".join(
        f"<span>{_swatch(color, style)}{escape(label)}</span>"
        for label, color, style in chart.legend
    )
    unit = chart.unit and f" <small>{escape(chart.unit)}</small>"
    return (
        f'{_PLOT}{" wide" * chart.wide}"><figcaption><b>{escape(chart.title)}{unit}</b>{legend}'
        f'</figcaption><div></div><script type="application/json">{data}</script></figure>'
    )


def _markup(text: str) -> str:
    """Plotly reads tags in its labels, and knows no entity for quotes."""
    return html.escape(printable(text), quote=False)


def _points(x: Array, y: Array) -> dict[str, Array]:
    return {"x": np.ascontiguousarray(x, float), "y": np.ascontiguousarray(y, float)}


def _line(line: Line, buckets: int) -> dict[str, Any]:
    trace = {
        **_points(*thinned(line, buckets)),
        "name": _markup(" ".join(filter(None, (line.group, line.label)))),
        "legendgroup": printable(line.group),
    }
    style = {"color": line.color, **_STYLES[line.style]}
    if line.style in DASHES:
        return trace | {"mode": "lines", "line": style | {"shape": "hv" if line.held else "linear"}}
    outline = {"color": line.color, "width": 2 if line.style in ("marks", "crosses") else 0}
    return trace | {"mode": "markers", "marker": style | {"line": outline}}


def _band(band: Band, buckets: int) -> Iterator[dict[str, Any]]:
    x, *edges = thinned(band, buckets)
    for edge, fill in zip(edges, ("none", "tonexty"), strict=True):
        yield {
            **_points(x, edge),
            "mode": "lines",
            "line": {"width": 0, "shape": "hv" if band.held else "linear"},
            "fill": fill,
            "fillcolor": f"{band.color}24",
            "hoverinfo": "skip",
            "legendgroup": printable(band.group),
        }
