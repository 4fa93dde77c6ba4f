"""An interface's derived signals, metrics and plots, for one plant in one run."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from cosim.plan.view import Alias
from cosim.scenario.linking.analysis import Analysis, Owner
from cosim.scenario.linking.instance import InterfaceInstance, written_by
from cosim.scenario.linking.metrics import OF_ONE_SIGNAL, RATIOS
from cosim.scenario.linking.wiring import Wiring
from cosim.scenario.reading import schema
from cosim.units import SAME

Entry = TypeVar("Entry", schema.MetricEntry, schema.Derived)

_ONE_SIGNAL = (*OF_ONE_SIGNAL, "setpoint")
_SEVERAL = (*RATIOS, "moving_ratio")


def bound_to(instance: InterfaceInstance, wiring: Wiring, analysis: Analysis) -> Owner:
    """The definitions, on columns that are in the interface's units, as its bare numbers are."""
    interface, prefix = instance.interface, instance.prefix
    definition = interface.definition
    own = [*definition.derived, *wiring.recorded.get(instance.source.name, ())]
    names = {**instance.names, **{name: instance.own(name) for name in own}}
    aliases = {one.name: one for one in _aliases(instance, names, wiring, analysis)}

    def signal(name: str) -> str:
        return names.get(name, name)

    def column(name: str) -> str:
        if name in aliases and aliases[name].to_unit != SAME:
            return analysis.in_unit(signal(name), interface.signals[name].unit)
        return signal(name)

    def bound(entry: Entry) -> Entry:
        changes = _on_columns(entry, column) | {"needs": [*map(signal, entry.needs)]}
        if listed := getattr(entry, "total_integral", None):
            changes["total_integral"] = _of_every_plant(listed, wiring)
        return entry.model_copy(update=changes)

    def plotted(plot: schema.Plot) -> schema.Plot:
        changes = {
            "title": f"{plot.title} ({instance.source.name})" if prefix else plot.title,
            "signals": [*map(column, plot.signals)],
            "settling": plot.settling and prefix + plot.settling,
        }
        return plot.model_copy(update=changes)

    changes = {
        "derived": {signal(name): bound(one) for name, one in definition.derived.items()},
        "metrics": {prefix + name: bound(one) for name, one in definition.metrics.items()},
        "plots": [*map(plotted, definition.plots)],
    }
    bound_definition = definition.model_copy(update=changes)
    return Owner(interface.name, bound_definition, interface.place, tuple(aliases.values()), prefix)


def _aliases(
    instance: InterfaceInstance, names: Mapping[str, str], wiring: Wiring, analysis: Analysis
) -> Iterator[Alias]:
    interface = instance.interface
    for name in dict.fromkeys([*interface.signals, *names]):
        column = names.get(name, name)
        derived = interface.definition.derived.get(name)
        alias = Alias(name, derived.unit if derived else analysis.units.get(column, ""), column)
        if (said := interface.signals.get(name)) and column in wiring.signals.writers:
            way = wiring.signals.way(said.unit, column).inverse()
            alias = replace(alias, unit=str(said.unit), to_unit=way)
        if column != name or alias.to_unit != SAME:
            yield alias


def _on_columns(entry: Entry, column: Callable[[str], str]) -> dict[str, Any]:
    """The keys of an entry that name signals, with the `column` of each."""
    changes: dict[str, Any] = {}
    for key in type(entry).model_fields:
        value: Any = getattr(entry, key)
        if key in _ONE_SIGNAL and isinstance(value, str):
            changes[key] = column(value)
        elif key in _SEVERAL and value:
            changes[key] = [*map(column, value)]
        elif key == "time_beyond" and value:
            changes[key] = {column(name): limits for name, limits in value.items()}
    return changes


def _of_every_plant(listed: list[str], wiring: Wiring) -> list[str]:
    """The signals of those names, and what each plant that writes one has renamed it to."""
    renamed = (
        new
        for one in wiring.setup.plants
        for old, new in wiring.setup.renames[one.source.name].items()
        if old in listed and new in written_by(one)
    )
    return list(dict.fromkeys([*listed, *renamed]))
