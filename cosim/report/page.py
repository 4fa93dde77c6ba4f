"""The parts of an HTML page that is one file and works offline.

Every function takes plain text, which it escapes, and gives `Html`. Plots are drawn by BokehJS,
which is read from the installed bokeh package. Its Python side, slow to import, is never used.
"""

import base64
import functools
import html
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import orjson

from cosim import __version__
from cosim.errors import InputError
from cosim.report.charts import DASHES, Chart, groups, shape
from cosim.report.figures import described
from cosim.report.grid import Cell, Grid, Tone
from cosim.report.text import printable, typeset
from cosim.text import spelt
from cosim.units import parse_unit
from cosim.units.spellings import KNOWN
from cosim.units.unit import in_base_units

LARGEST = 1_950_000
"""The bytes of a page. Curves get what the library and the rest leave."""
LEAST_FOR_CURVES = 300_000
ROWS_AT_FIRST = 200
"""Of a table that sorts. The page holds the others too, and shows them on request."""

_STYLES = ("page.css", "table.css", "chart.css", "print.css")
_TABLE_SCRIPTS = ("data.js", "fitting.js", "filter.js", "table.js", "runs.js")
_CHART_SCRIPTS = ("points.js", "legend.js", "plot.js", "hover.js", "zoom.js", "chart.js")


@dataclass(frozen=True)
class Html:
    """A part of a page, and the charts that its figures stand for, in their order."""

    text: str = ""
    charts: tuple[Chart, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.text)


def document(title: str, subtitle: str, *parts: Html, largest: int = LARGEST) -> str:
    """A whole page. Its curves are thinned if it would have more than `largest` bytes."""
    body = _within("", parts, "")
    styles = "".join(map(asset, _STYLES))
    scripts = [*_TABLE_SCRIPTS, *(_CHART_SCRIPTS if body.charts else ()), "start.js"]
    text = "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<title>{escape(title)}</title>\n<link rel="icon" href="data:,">',
            f"<style>\n{styles}</style>\n</head>\n<body>\n<main>",
            f"<header><h1>{escape(title)}</h1><p>{escape(subtitle)}</p></header>",
            body.text,
            f"<footer>cosim {__version__}</footer>\n</main>",
            f'<script>\n"use strict";\n{_units()}{"".join(map(asset, scripts))}</script>\n',
        ]
    )
    if body.charts:
        text += _library()
        outlines = 60 * sum(len(chart.lines) for chart in body.charts)
        room = (largest - len(text.encode()) - outlines) * 3 // 4
        charts, numbers = described(body.charts, max(room, LEAST_FOR_CURVES))
        text += _json("charts", charts) + _bytes("numbers", numbers)
    return f"{text}</body>\n</html>\n"


def section(title: str, *parts: Html) -> Html:
    """A card with a heading; nothing if all its parts are empty."""
    return _within(f"<section><h2>{escape(title)}</h2>\n", parts, "</section>")


def folded(title: str, *parts: Html) -> Html:
    """Parts that open on a click, and in print."""
    return _within(f"<details><summary>{escape(title)}</summary>\n", parts, "</details>")


def side_by_side(groups: Iterable[Sequence[Html]], width: int) -> Html:
    """Groups of parts in as many columns as have `width` pixels each."""
    parts = (_within("<div>", group, "</div>") for group in groups)
    return _within(f'<div class="side-by-side" style="--width:{width}px">', parts, "</div>")


def paragraph(text: str, tone: Tone = "") -> Html:
    """A sentence or two."""
    return Html(text and f'<p class="{tone}">{escape(text)}</p>')


def notice(label: str, lines: Sequence[str], tone: Tone = "") -> Html:
    """Messages in a coloured box."""
    return Html(_box(label, lines, tone) if lines else "")


def verdict(headline: str, lines: Sequence[str] = (), tone: Tone = "") -> Html:
    """What a page comes to, for its top: good, bad, in doubt or none of these, and the reasons."""
    return Html(f'<div class="verdict">{_box(headline, lines, tone or "plain")}</div>')


def preformatted(text: str) -> Html:
    """A log or a listing."""
    return Html(text and f"<pre>{escape(text)}</pre>")


def table(grid: Grid) -> Html:
    """A table; nothing if it has no rows. One that is too wide is shown in several parts."""
    if not grid.rows:
        return Html()
    kinds = [
        ("label" if at < grid.labels else "number") + " lead" * (title in grid.leading)
        for at, title in enumerate(grid.header)
    ]
    head = "".join(
        f'<th class="{kind}" scope="col">{escape(title)}</th>'
        for kind, title in zip(kinds, grid.header, strict=True)
    )
    first = ROWS_AT_FIRST if grid.sortable else len(grid.rows)
    rows = "\n".join(_row(row, kinds, grid) for row in grid.rows[:first])
    rest = _json("rows", grid.rows[first:]) if len(grid.rows) > first else ""
    classes = "cosim-table" + " sortable" * grid.sortable + " opens" * grid.opens
    content = f"<table><thead><tr>{head}</tr></thead><tbody>\n{rows}</tbody></table>"
    return Html(f'<div class="{classes}">{content}{rest}</div>')


def facts(values: Mapping[str, Any]) -> Html:
    """Names and their values, such as provenance. Nested names are joined with dots."""
    items = "".join(
        f"<dt>{escape(name)}</dt><dd>{escape(spelt(value))}</dd>"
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
        return Html()
    lines = [line for chart in charts for line in chart.lines]
    styles = {x.group: x.style for x in lines} | {
        x.group: "solid" for x in lines if x.style in DASHES
    }
    buttons = "".join(
        f'<button aria-pressed="true" data-color="{escape(color)}" data-shape="{shape(color)}"'
        f' data-style="{styles[group]}">{escape(group)}</button>'
        for group, color in groups(charts).items()
    )
    figures = "\n".join(
        f'<figure class="chart{" wide" * x.wide}{" low" * x.low}"><figcaption><b>{escape(x.title)}'
        f" <small>{escape(typeset(x.unit))}</small></b></figcaption></figure>"
        for x in charts
    )
    return Html(f'<div class="plots"><nav>{buttons}</nav>\n{figures}</div>', tuple(charts))


def runs(panes: Mapping[int, Sequence[Html]], rerun: str) -> Html:
    """A pane for each of some runs of a sweep, of which a click on its row shows one.

    The first is shown at first. `rerun` is the command for any run, with a NUL for its number.
    """
    parts = [
        _within(f'<div data-run="{row}"{" hidden" * bool(at)}>', pane, "</div>")
        for at, (row, pane) in enumerate(panes.items())
    ]
    command = "<var></var>".join(map(escape, rerun.split("\0")))
    parts.append(
        Html(
            '<div data-run="other" hidden><h3></h3><p>This page does not hold its curves.</p></div>'
            f"<p>This runs it again, by itself:</p><pre>{command}</pre>"
        )
    )
    return _within('<div class="runs">', parts, "</div>")


def subheading(text: str) -> Html:
    """A heading within a section."""
    return Html(f"<h3>{escape(text)}</h3>")


def escape(text: str) -> str:
    """Text as it must be written in an element or in a quoted attribute."""
    return html.escape(printable(text))


@functools.cache
def asset(name: str) -> str:
    """One of this package's style sheets and scripts."""
    return (files("cosim.report") / "assets" / name).read_text("utf-8")


def _within(opening: str, parts: Iterable[Html], closing: str) -> Html:
    if not (parts := [one for one in parts if one]):
        return Html()
    text = "\n".join(one.text for one in parts)
    return Html(opening + text + closing, tuple(chart for one in parts for chart in one.charts))


def _box(label: str, lines: Sequence[str], tone: str) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines if line)
    return f'<div class="notice {tone}"><strong>{escape(label)}</strong><ul>{items}</ul></div>'


def _row(row: Sequence[Cell | str], kinds: Sequence[str], grid: Grid) -> str:
    cells = [Cell(one) if isinstance(one, str) else one for one in row]
    return (
        ('<tr class="lead">' if cells[0].text in grid.leading else "<tr>")
        + "".join(
            f'<td class="{f"{kind} {cell.tone}".strip()}{" worst" * cell.worst}"'
            + (f' title="{escape(cell.hint)}"' if cell.hint else "")
            + ("" if cell.shade is None else f' style="--shade:{cell.shade:.2f}"')
            + ("" if cell.run is None else f' data-opens="{cell.run}"')
            + (f'><a href="{escape(cell.link)}">' if cell.link else ">")
            + f"{escape(cell.text)}{'</a>' * bool(cell.link)}</td>"
            for kind, cell in zip(kinds, cells, strict=False)
        )
        + "</tr>"
    )


def _json(name: str, data: object) -> str:
    text = orjson.dumps(data, default=float, option=orjson.OPT_SERIALIZE_NUMPY)
    return _bytes(name, zlib.compress(text, 3))


def _bytes(name: str, content: bytes) -> str:
    text = base64.b64encode(content).decode()
    return f'<script type="application/octet-stream" class="{name}">{text}</script>\n'


@functools.cache
def _units() -> str:
    """For `filter.js`: the dimension, factor and offset of each unit that has a name."""
    units = {name: parse_unit(name) for name in (*KNOWN, "m2", "cm2", "mm2", "m3", "cm3")}
    table = [[name, [in_base_units(x), x.factor, x.offset]] for name, x in units.items()]
    return f"const UNITS = new Map({orjson.dumps(table).decode()});\n"


@functools.cache
def _library() -> str:
    """BokehJS, deflated. Its licence is at the top of its text."""
    if not ((spec := find_spec("bokeh")) and spec.origin):
        raise InputError("a report's plots need the package bokeh; run `pip install bokeh`")
    script = Path(spec.origin).parent / "server" / "static" / "js" / "bokeh.min.js"
    return _bytes("library", zlib.compress(script.read_bytes(), 2))
