"""What `cosim inspect` shows of an SSP system, or of a plant file of several plants."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cosim.errors import some_of
from cosim.fmi import Description, Variable
from cosim.inspection.problems import examine
from cosim.inspection.summary import MOST_VARIABLES, aligned
from cosim.report.text import printable
from cosim.scenario.reading.plant_source import PlantSource, System
from cosim.text import spelt

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class SystemSummary:
    """The findings on a system, as tables under their titles."""

    name: str
    facts: dict[str, str]
    tables: dict[str, Rows]

    def text(self, *, complete: bool) -> str:
        """For a terminal. Unless `complete`, long tables are cut short."""
        lines = [self.name, *aligned([*self.facts.items()])]
        for title, rows in ((title, rows) for title, rows in self.tables.items() if rows):
            shown = rows if complete else rows[:MOST_VARIABLES]
            cells = [[spelt(value) for value in row.values()] for row in shown]
            lines += ["", f"{title.replace('_', ' ').capitalize()} ({len(rows):,})"]
            lines += aligned([[*rows[0]], *cells])
            if hidden := len(rows) - len(shown):
                lines.append(f"  ... {hidden:,} not shown; use --all, or --find TEXT")
        return "\n".join(map(printable, lines))

    def json(self, plant_file: str) -> str:
        """For scripts."""
        return json.dumps(
            {"system": self.name, **self.facts, **self.tables, "plant_file": plant_file}
        )


def summarise_system(name: str, sources: Sequence[PlantSource], text: str) -> SystemSummary:
    """Its facts, and the rows that hold `text`. With one, its variables are searched too."""
    systems = [*dict.fromkeys(system for one in sources for system in one.systems)]
    examined = {
        one.name: examine(one.file.path, one.description, one.definition.kind) for one in sources
    }
    tables: dict[str, Rows] = {
        "plants": [_plant(one, examined[one.name][0]) for one in sources],
        "connections": [*_by_name(sources), *(x for one in systems for x in _connections(one))],
        "unconnected_inputs": [*_unconnected(sources, systems)],
        "parameters": [*_parameters(sources, systems)],
        "variables": [
            _variable(one, x) for one in sources if text for x in one.description.variables.values()
        ],
        "problems": [{"of": name, "problem": note} for one in systems for note in one.notes],
    }
    for plant, (_, problems) in examined.items():
        settled = ("no unit for", "unknown unit of")  # a system need not have a plant file
        tables["problems"] += [
            {"of": plant, "problem": x} for x in problems if not x.startswith(settled)
        ]
    found = {
        title: [row for row in rows if text.casefold() in spelt([*row.values()]).casefold()]
        for title, rows in tables.items()
    }
    return SystemSummary(name, dict(_facts(systems[0])), found)


def _facts(system: System) -> Iterator[tuple[str, str]]:
    if (structure := system.structure) is None:
        yield "about", system.definition.description or "several plants"
        return
    root = structure.root
    yield "exporter", root.get("generationTool", "not stated")
    yield "standard", f"SSP {root.get('version', '1.0')}"
    times = {
        "start at": structure.time("startTime"),
        "stop at": structure.time("stopTime"),
        "step": structure.step,
    }
    if phrases := [f"{what} {time:g} s" for what, time in times.items() if time]:
        yield "suggests", ", ".join(phrases)
    variants = sorted(one.name for one in root.file.root.glob("*.ssd")) if root.file.root else []
    if len(variants) > 1:
        yield "variants", f"{some_of(variants, 20)}; choose one as in FILE.ssp#{variants[-1]}"


def _plant(source: PlantSource, runs: str) -> dict[str, Any]:
    return {
        "name": source.name,
        "fmu": source.file.path.name,
        "fmi": source.description.fmi_version,
        "interface": source.interface.name if source.interface else "-",
        "runs here": runs,
    }


def _sides(source: PlantSource, causality: str) -> list[str]:
    """The signals in or out of a plant that is connected by their names."""
    names = [*getattr(source.definition, f"{causality}s")]
    if source.bare and not source.scope:
        variables = source.description.variables.values()
        names = [one.name for one in variables if one.causality == causality]
    return [*map(source.signal, names)]


def _by_name(sources: Sequence[PlantSource]) -> Iterator[dict[str, Any]]:
    writers = {signal: one.name for one in sources for signal in _sides(one, "output")}
    for one in sources:
        for signal in (signal for signal in _sides(one, "input") if signal in writers):
            yield {"to": f"{one.name}: {signal}", "from": f"{writers[signal]}: {signal}"}


def _connections(system: System) -> Iterator[dict[str, Any]]:
    for signal, entry in system.definition.signals.items():
        yield {"to": signal, "from": entry.formula}
    if signals := system.signals:
        for signal, follower in signals.followers.items():
            yield {"to": signal, "from": follower.formula.replace("`", "")}
        for scope, ports in signals.inputs.items():
            for name, port in ports.items():
                if port.variable and port.variable.type == "String":
                    yield {"to": ".".join([*scope, name]), "from": port.signal}


def _unconnected(
    sources: Sequence[PlantSource], systems: Sequence[System]
) -> Iterator[dict[str, Any]]:
    written = {signal for one in sources for signal in _sides(one, "output")}
    written.update(signal for one in systems for signal in one.definition.signals)
    for signal in dict.fromkeys(x for one in sources for x in _sides(one, "input")):
        if signal not in written:
            yield {"signal": signal, "start": "-", "unit": ""}
    for signals in filter(None, (one.signals for one in systems)):
        for port, start in signals.starts.items():
            shown = "-" if math.isnan(start) else start
            yield {"signal": port.signal, "start": shown, "unit": str(port.unit or "")}


def _parameters(
    sources: Sequence[PlantSource], systems: Sequence[System]
) -> Iterator[dict[str, Any]]:
    """Those of the systems themselves, and those to which the files give values."""
    for signals in filter(None, (one.signals for one in systems)):
        for name, node in signals.parameters.items():
            value, *_ = signals.values.get((node.scope, node.name), ["-"])
            yield {"name": name, "value": value, "unit": str(node.unit or "")}
    for source in sources:
        for name, given in source.definition.parameters.items():
            variable = source.description.variables.get(name)
            value = f"the first of {given.signal}" if given.signal else spelt(given.value)
            unit = variable.unit if variable and isinstance(given.value, int | float) else ""
            yield {"name": f"{source.name}.{name}", "value": value, "unit": unit or ""}


def _variable(source: PlantSource, variable: Variable) -> dict[str, Any]:
    return {
        "name": f"{source.name}.{variable.name}",
        "causality": variable.causality,
        "unit": variable.unit or "",
        "start": "" if variable.start is None else spelt(variable.start),
        "description": variable.description,
    }


def as_one_fmu(sources: Sequence[PlantSource]) -> Description:
    """An SSP system's unconnected inputs and its outputs, for the draft of a plant file."""
    signals = sources[0].systems[0].signals
    assert signals
    outputs = [port for ports in signals.outputs.values() for port in ports.values()]
    own = [one.result for name, one in signals.followers.items() if "." not in name]
    variables = {
        port.signal: replace(
            port.variable or Variable("", 0, "Float64", "", "continuous", False),
            name=port.signal,
            causality=causality,
            unit=port.unit.name if port.unit else None,
            start=signals.starts.get(port),
        )
        for causality, ports in (("input", signals.starts), ("output", [*own, *outputs]))
        for port in ports
    }
    return replace(sources[0].description, variables=variables)
