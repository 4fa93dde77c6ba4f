"""The files of a checked scenario: those of a run, and a picture of what left its tube."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from cosim.check import charts, findings
from cosim.check.verdict import Verdict
from cosim.files.folder import OutputFolder, source_of
from cosim.report import files, page, painter
from cosim.report.grid import Cell, Grid
from cosim.report.listing import short_labels
from cosim.report.messages import shortened
from cosim.report.overview import MOST_MESSAGES
from cosim.report.page import Html
from cosim.report.text import file_names
from cosim.scenario.reading.catalog import yaml_files

MOST_ROWS = 5000
MOST_PICTURES = 30
CHARTS_IN_PICTURE = 24
_GOOD_NOTICE = re.compile(rb'<div class="notice good"><strong>Check \w+</strong>')
_OUTDATED = b'<div class="notice bad"><strong>Outdated: a later check has given no verdict</strong>'


def write(verdict: Verdict, folder: Path) -> list[Path]:
    """Write all files, and give the paths of the pictures of curves that left their tubes."""
    with OutputFolder(folder) as out:
        files.Files(verdict.result).write_into(out, *_page_parts(verdict))
        return [folder / name for name in _pictures(verdict, out)]


def retract(root: Path, asked: Iterable[str]) -> None:
    """Take the verdict off the earlier reports of the scenarios that were `asked` for."""
    paths = [Path(path) for path in asked]
    files = {x.resolve() for one in paths for x in (yaml_files(one) if one.is_dir() else [one])}
    unfound = {*file_names(file.stem for file in files if not file.is_file()).values()}
    for report in root.rglob("report.html"):
        folder = report.parent
        is_asked = (folder / (source_of(folder) or "")).resolve() in files
        if is_asked or folder == root or folder.name in unfound:
            text, found = _GOOD_NOTICE.subn(_OUTDATED, report.read_bytes())
            if found:
                OutputFolder(folder).add({report.name: text})


def _pictures(verdict: Verdict, out: OutputFolder) -> list[str]:
    names: list[str] = []
    for check, (_, stem) in zip(verdict.runs, files.stems(verdict.result), strict=True):
        failed = charts.failed_charts(check)
        for part, start in enumerate(range(0, len(failed), CHARTS_IN_PICTURE)):
            if len(names) == MOST_PICTURES:
                return names
            names.append(f"tubes/{stem.removeprefix('runs/')}{f'~{part + 1}' if part else ''}.png")
            shown = failed[start : start + CHARTS_IN_PICTURE]
            title = verdict.result.scenario.name
            out.write(names[-1], painter.order(title, "Curves that left their tubes", shown)())
    return names


def _page_parts(verdict: Verdict) -> list[Html]:
    lines = [findings.extent(verdict), findings.cause(verdict), *verdict.notes]
    lines += shortened(findings.remarks(verdict), MOST_MESSAGES)
    title = f"Check {findings.outcome(verdict)}"
    tables, labels = [], short_labels(verdict.result)
    for grid, hidden in findings.moved(verdict, MOST_ROWS):
        tables += [_table(grid, labels), page.paragraph(f"... and {hidden:,} more" * bool(hidden))]
    every, hidden = findings.metric_grid(verdict, MOST_ROWS, moved_only=False)
    which = f"{len(every.rows):,} of {len(every.rows) + hidden:,} metrics" if hidden else ""
    tables.append(page.folded(which or "All metrics", _table(every, labels)))
    curves, left_out = charts.page_charts(verdict.runs, verdict.result.scenario.panels, labels)
    return [
        page.verdict(title, lines, "good" if verdict.passed else "bad"),
        page.section("Baseline against now", *tables),
        page.section(
            "Curves and their tubes", page.paragraph(left_out, "faint"), page.plots(curves)
        ),
    ]


def _table(grid: Grid, labels: Mapping[str, str]) -> Html:
    rows: list[list[Cell | str]] = [
        [labels.get(run.text, run), *rest] for run, *rest in grid.cells()
    ]
    return page.table(Grid(grid.header, rows, grid.labels, sortable=True))
