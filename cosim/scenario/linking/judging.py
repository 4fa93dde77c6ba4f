"""What all the runs of a scenario are judged by: its metrics, plots, expectations and gate."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from cosim.errors import Problems
from cosim.plan import Expectation, Gate, Job, Metric, Panel
from cosim.scenario.linking import verdict
from cosim.scenario.linking.analysis import Analysis
from cosim.scenario.linking.case import Outline
from cosim.scenario.linking.metrics import expanded
from cosim.scenario.linking.plots import default_panels, own_first
from cosim.scenario.reading.controllers import name_of
from cosim.scenario.reading.document import Place
from cosim.units import any_unit


class Judging(NamedTuple):
    """Those fields of a `Scenario`."""

    metrics: Mapping[str, Metric]
    panels: tuple[Panel, ...]
    expectations: tuple[Expectation, ...]
    gate: Gate
    leading: tuple[str, ...]


def how_to_judge(
    outlines: Sequence[Outline], jobs: Sequence[Job], known: Collection[str], problems: Problems
) -> Judging:
    """For the `jobs` of all cases. An expectation may name a `known` controller that has none."""
    setup = outlines[0].setup
    analyses = list({id(one): one for outline in outlines for one in outline.analyses}.values())
    metrics = _metrics(analyses, setup.top, problems)
    units = {signal: unit for analysis in analyses for signal, unit in analysis.units.items()}
    running = {job.controller for job in jobs}
    listed = (one.name or name_of(one.use) for one in setup.definition.controllers)
    known = {*known, *listed, *running}
    expected = tuple(verdict.expectations(setup, metrics, running, known, problems))
    gate = verdict.gate_of(setup, metrics, units, problems)
    panels = {panel.title: panel for analysis in analyses for panel in analysis.panels}
    outputs = [link.signal for one in jobs[0].plants for _, link in one.outputs]
    signals = [signal for signal in dict.fromkeys([*outputs, *units]) if signal != "time"]
    own = [one for key, x in setup.definition.metrics.items() for one, _ in expanded(key, x)]
    headline = [x.prefix + one for x in setup.instances for one in x.interface.definition.headline]
    leading = dict.fromkeys([*own, *headline])
    shown = default_panels(list(panels.values()), metrics, signals)
    titles = [plot.title for plot in setup.definition.plots]
    shown = own_first(shown, titles, [metrics[name] for name in own if name in metrics], signals)
    return Judging(metrics, shown, expected, gate, tuple(x for x in leading if x in metrics))


def _metrics(analyses: Sequence[Analysis], top: Place, problems: Problems) -> dict[str, Metric]:
    """The metrics of all runs. Each fills one column of one table, so it has one unit."""
    metrics: dict[str, Metric] = {}
    for name, metric in (item for analysis in analyses for item in analysis.metrics.items()):
        if name not in metrics or metrics[name].compute is None:
            metrics[name] = metric
        units = metrics[name].unit, metric.unit
        if metric.compute and all(units) and any_unit(units[0]) != any_unit(units[1]):
            problems.add(
                top / "metrics" / name,
                f"{name} would be in {units[0]} in one run and in {units[1]} in another; "
                "give it a `unit`",
            )
    return metrics
