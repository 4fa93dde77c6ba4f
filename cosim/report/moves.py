"""How far each metric moves at half the step."""

import math
from collections.abc import Iterator, Sequence

from cosim.metrics.expect import no_value
from cosim.outcome import Outcome, Run
from cosim.plan import Metric
from cosim.report import grid
from cosim.report.grid import Cell, Grid
from cosim.report.ranking import ordered
from cosim.report.text import number_format, plain_unit


def caption(result: Outcome) -> str:
    """What the table of `moves` holds, or why it is empty."""
    if any(run.moves for run in result.runs):
        worst = ", in the case where it moves most" if result.scenario.swept else ""
        return f"Each metric at half the step{worst}"
    failed = any(run.error or (run.half_step and run.half_step.error) for run in result.runs)
    reason = "the runs failed" if failed else "there are no metrics; add some under `metrics`"
    return f"Nothing can be compared at half the step, because {reason}"


def moves(result: Outcome) -> Grid:
    """A row for each controller and metric."""
    rows = [
        [controller, name, Cell(plain_unit(metric.unit), "faint"), *_cells(name, metric, runs)]
        for controller, runs in grid.by_controller(result.runs).items()
        for name, metric in ordered(result.scenario).items()
        if any(name in run.moves for run in runs)
    ]
    return Grid(["controller", "metric", "unit", "as given", "halved", "move", "%"], rows, labels=3)


def _cells(name: str, metric: Metric, runs: Sequence[Run]) -> Iterator[Cell | str]:
    pairs = [
        (run.metrics[name], run.half_step.metrics[name])
        for run in runs
        if run.half_step and name in run.moves
    ]
    before, after = max(pairs, key=_distance)
    spec = number_format([before, after])
    yield from (no_value(metric) if x is None else format(x, spec) for x in (before, after))
    if before is None or after is None:
        yield from ("" if before is after else Cell("changes", "bad"), "")
    else:
        after = before if math.isclose(after, before, rel_tol=1e-12) else after
        beyond = metric.tolerance is not None and abs(after - before) > metric.tolerance
        yield Cell(f"{after - before:+.3g}" if after != before else "0", "bad" if beyond else "")
        yield f"{(after - before) / abs(before) * 100:+.2f}" if before and after != before else ""


def _distance(pair: tuple[float | None, float | None]) -> float:
    before, after = pair
    if before is None or after is None:
        return -1.0 if before is after else float("inf")
    return abs(after - before)
