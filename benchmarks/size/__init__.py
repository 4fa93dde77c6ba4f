"""Each command at one size and at ten times that: time and memory should grow at most tenfold."""

import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import cosim
from benchmarks.fixtures import ROOT, Row
from benchmarks.side_by_side import Arena
from benchmarks.size import features, runs
from benchmarks.size.meter import Command, measured
from benchmarks.size.runs import cli, closed_loop
from cosim.report import overview
from cosim.report.files import write_trace


def commands(_arena: Arena, folder: Path) -> Iterator[Row]:
    """Whole processes, once each and with an empty cache."""
    yield from growth(runs.CASES | features.CASES, folder)
    yield Row("`cosim --help`", "", f"{measured(cli('--help'), folder).seconds:.2f} s")


def growth(cases: Mapping[str, Callable[[Path, int], Command]], folder: Path) -> Iterator[Row]:
    """Each case at both sizes, and how its processor time grows."""
    for number, (title, case) in enumerate(cases.items()):
        found = []
        for tenths in (1, 10):
            (place := folder / f"{number}-{tenths}").mkdir()
            found.append(measured(case(place, tenths), place))
        small, large = found
        yield Row(title, "a tenth of it", str(small))
        yield Row("", "all of it", str(large), large.processor / small.processor)


def check(_arena: Arena, folder: Path) -> Iterator[Row]:
    """The shipped scenarios against their baselines, with an empty cache and then a warm one."""
    command = cli("check", ROOT / "scenarios", "--baselines", ROOT / "results/baselines")
    for cache in ("empty cache", "warm cache"):
        yield Row("`cosim check scenarios/`", cache, str(measured(command, folder)))


def training(_arena: Arena, folder: Path) -> Iterator[Row]:
    """`cosim train`, whose size the paper fixes."""
    yield Row("`cosim train`", "", str(measured(cli("train"), folder)))


def writers(_arena: Arena, folder: Path) -> Iterator[Row]:
    """Each file of the 24 hour run, once its library is loaded."""
    times: dict[str, list[float]] = {}
    for tenths in (1, 1, 10):
        result = cosim.run(closed_loop(folder, 8640 * tenths))
        trace, charts = result.runs[0].trace, partial(overview.charts_of, result)
        assert trace
        for name, write in {
            "The CSV trace": partial(write_trace, trace, folder / "trace.csv"),
            "plot.png": lambda r=result, c=charts: overview.order_png(r, c())(),
            "report.html": lambda r=result, c=charts: overview.as_html(r, c()),
        }.items():
            began = time.perf_counter()
            write()  # type: ignore[operator]
            times.setdefault(name, []).append(time.perf_counter() - began)
    for name, (_, small, large) in times.items():
        yield Row(f"{name} of 24 h at 0.1 s", "a tenth of it", f"{small:.2f} s")
        yield Row("", "all of it", f"{large:.2f} s", large / small)
