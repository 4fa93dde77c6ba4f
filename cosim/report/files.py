"""The files of a result."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import orjson

from cosim.files.folder import OutputFolder
from cosim.outcome import Outcome, Run
from cosim.plan import Scenario
from cosim.report import overview, sweep
from cosim.report.page import Html
from cosim.report.places import inputs_of, mark_of
from cosim.report.summary import as_json
from cosim.report.text import file_names, heading, spreadsheet_text
from cosim.trace import Trace

CELLS_AT_ONCE = 100_000


class Files:
    """All files of a result. Its picture is begun at once, since that takes longest."""

    def __init__(self, result: Outcome) -> None:
        self._result, self._charts = result, overview.charts_of(result)
        self._png = overview.order_png(result, self._charts) if self._charts else None

    def write(self, folder: Path) -> list[Path]:
        """Write them, and give their paths."""
        with OutputFolder(folder) as out:
            self.write_into(out)
        return [folder / name for name in out.written]

    def write_into(self, out: OutputFolder, *first: Html) -> None:
        """Write them, with other parts at the top of the page if there are any."""
        out.inputs = inputs_of(self._result.scenario)
        out.source = mark_of(self._result.scenario, out.path)
        _write_data(self._result, out)
        out.write("report.html", overview.as_html(self._result, self._charts, *first))
        if self._png:
            out.write("plot.png", self._png())


def _write_data(result: Outcome, out: OutputFolder) -> None:
    out.write("metrics.json", as_json(result))
    if result.scenario.swept:
        columns = sweep.tidy(result)
        with out.file("sweep.csv") as draft:
            sweep.write_csv(columns, draft)
        with out.file("sweep.parquet") as draft:
            sweep.write_parquet(columns, draft)
    for (run, stem), job in zip(stems(result), result.scenario.jobs, strict=True):
        if run.trace is not None:
            with out.file(f"{stem}{'.partial' * run.trace.partial}.csv") as draft:
                write_trace(replace(run.trace, units={**run.trace.units, **job.headings}), draft)
        # A talkative FMU must not turn a sweep that keeps no traces into 10,000 files.
        if run.log and (run.trace is not None or run.error or not result.scenario.swept):
            out.write(f"{stem}.log", run.log)


def planned_names(scenario: Scenario, *, traces: bool) -> list[str]:
    """The files that are known to come before the scenario runs. Logs and failures are not."""
    names = ["metrics.json", "report.html"]
    names += ["plot.png"] * bool(scenario.metrics if scenario.swept else traces and scenario.panels)
    names += ["sweep.csv", "sweep.parquet"] * bool(scenario.swept)
    if traces:
        controllers = [job.controller for job in scenario.jobs]
        names += (f"{stem}.csv" for stem in _stems(controllers, scenario))
    return names


def stems(result: Outcome) -> Iterator[tuple[Run, str]]:
    """Each run with the name of its files. In a sweep, that has its row in the table, from 0."""
    controllers = [run.controller for run in result.runs]
    return zip(result.runs, _stems(controllers, result.scenario), strict=True)


def _stems(controllers: Sequence[str], scenario: Scenario) -> Iterator[str]:
    names, digits = file_names(controllers), len(str(len(controllers) - 1))
    for row, controller in enumerate(controllers):
        yield f"runs/{row:0{digits}}-{names[controller]}" if scenario.swept else names[controller]


def write_trace(trace: Trace, path: Path) -> None:
    """Write a trace as CSV, with the shortest digits that read back exactly, and NaN as nothing."""
    header, trace = io.StringIO(), trace.spelt_out()
    titles = (spreadsheet_text(heading(name, trace.units[name])) for name in trace.columns)
    csv.writer(header, lineterminator="\n").writerow(titles)
    rows = max(1, CELLS_AT_ONCE // len(trace.columns))
    with path.open("wb") as file:
        file.write(header.getvalue().encode())
        for start in range(0, len(trace), rows):
            block = np.column_stack([c[start : start + rows] for c in trace.columns.values()])
            # A matrix in JSON is CSV but for its brackets, and orjson prints numbers many times
            # faster than pandas, NumPy or the csv module.
            text = orjson.dumps(np.ascontiguousarray(block), option=orjson.OPT_SERIALIZE_NUMPY)
            text = text[2:-2].replace(b"],[", b"\n")
            text = text if np.isfinite(block).all() else text.replace(b"null", b"")
            file.write(_with_names(text, trace) if trace.names else text)
            file.write(b"\n")


def _with_names(text: bytes, trace: Trace) -> bytes:
    """Rows of numbers, with the names of a recorded `Enum` in place of its numbers."""
    rows = [line.split(",") for line in text.decode().split("\n")]
    for position, signal in enumerate(trace.columns):
        if names := {x: spreadsheet_text(name) for x, name in trace.names.get(signal, {}).items()}:
            for row in rows:
                row[position] = names.get(float(row[position] or "nan"), row[position])
    csv.writer(named := io.StringIO(), lineterminator="\n").writerows(rows)
    return named.getvalue()[:-1].encode(errors="replace")
