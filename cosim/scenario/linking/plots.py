"""Turns the entries under `plots` into panels."""

from collections.abc import Mapping, Sequence

from cosim.errors import suggestion
from cosim.plan import Metric, Panel
from cosim.scenario.linking.columns import Columns
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.units import parse_quantity

MOST_PANELS = 8
"""Without plots of its own, a scenario shows this many of its signals."""


def panel_of(
    plot: schema.Plot, owner: str, place: Place, columns: Columns, metrics: Mapping[str, Metric]
) -> Panel | None:
    """An interface's plot shows those of its signals that the run has."""
    signals = [signal for signal in plot.signals if signal in columns.units or not owner]
    if not signals:
        return None
    first = signals[0]

    def on_axis(signal: str) -> str:
        unit, axis = columns.unit(signal), columns.unit(first)
        unlike = unit and axis and unit.dimension != axis.dimension
        return signal if unlike else columns.like(signal, first, place)

    shown = tuple(map(on_axis, signals))
    settling = f"{owner}_{plot.settling}"
    settling = settling if settling in metrics else plot.settling or ""
    if settling and settling not in metrics:
        raise ValueError(f"no metric {settling!r}; {suggestion(settling, metrics)}")
    is_time = settling and (metrics[settling].tracking or metrics[settling].unit == "s")
    marked = settling if is_time else None
    unit = columns.beside(first, place, *plot.limits)
    return Panel(plot.title, shown, marked, tuple(parse_quantity(x, unit) for x in plot.limits))


def default_panels(
    panels: Sequence[Panel], metrics: Mapping[str, Metric], signals: Sequence[str]
) -> tuple[Panel, ...]:
    """`panels`, and one for each tracked signal that they leave out; without any, the first few."""
    shown = {signal for panel in panels for signal in panel.signals}
    added = {
        metric.tracking.signal: Panel(metric.tracking.signal, (metric.tracking.signal,), name)
        for name, metric in metrics.items()
        if metric.tracking and metric.tracking.signal not in shown
    }
    if panels:
        return (*panels, *added.values())
    plain = [Panel(signal, (signal,)) for signal in signals if signal not in added]
    return (*added.values(), *plain)[:MOST_PANELS]


def own_first(
    panels: Sequence[Panel], titles: Sequence[str], own: Sequence[Metric], signals: Sequence[str]
) -> tuple[Panel, ...]:
    """First those with the scenario's own `titles`, then one for what each `own` metric reads."""
    needs = (one.compute.needs[0] for one in own if one.compute and one.compute.needs)
    first = [panel for panel in panels if panel.title in titles]
    for signal in (one for one in needs if one in signals):
        found = (panel for panel in (*first, *panels) if signal in panel.signals)
        first.append(next(found, Panel(signal, (signal,))))
    return tuple(dict.fromkeys([*first, *panels]))
