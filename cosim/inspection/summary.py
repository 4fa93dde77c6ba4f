"""All that `cosim inspect` finds, as text or as JSON."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cosim.fmi import Description, Variable
from cosim.fmi.binaries import KIND_NAMES, holdings
from cosim.report.text import printable

MOST_VARIABLES = 40
MOST_PROBLEMS = 15
WIDEST_COLUMN = 48
GROUPS = ("Inputs", "Outputs", "Parameters", "Other variables")


@dataclass(frozen=True)
class Summary:
    """The findings on one FMU."""

    description: Description
    runs: str
    problems: Sequence[str]
    variables: Sequence[Variable]
    """Those that were asked for."""

    def text(self, *, complete: bool) -> str:
        """For a terminal. Unless `complete`, long lists are cut short."""
        lines = [self.description.model_name, *aligned(self._facts())]
        for title in GROUPS:
            members = [variable for variable in self.variables if _group(variable) == title]
            shown = members if complete else members[: MOST_VARIABLES * (title != GROUPS[-1])]
            if members:
                lines += ["", f"{title} ({len(members):,})"]
            if shown:
                lines += aligned([("name", "type", "unit", "start", ""), *map(_row, shown)])
            if hidden := len(members) - len(shown):
                lines.append(f"  ... {hidden:,} not shown; use --all, or --find TEXT")
        problems = self.problems if complete else self.problems[:MOST_PROBLEMS]
        lines += ["", f"Problems ({len(self.problems):,})" if problems else "No problems found"]
        lines += (f"  - {problem}" for problem in problems)
        if hidden := len(self.problems) - len(problems):
            lines.append(f"  ... {hidden:,} not shown; use --all")
        return "\n".join(map(printable, lines))

    def json(self, plant_file: str) -> str:
        """For scripts."""
        description = self.description
        return json.dumps(
            {
                "model": description.model_name,
                "tool": description.tool,
                "fmi_version": description.fmi_version,
                "kinds": description.kinds,
                "platforms": description.platforms,
                "sources": description.has_sources,
                "runs_here": self.runs,
                "problems": self.problems,
                "plant_file": plant_file,
                "variables": [_record(variable) for variable in self.variables],
            }
        )

    def _facts(self) -> list[tuple[str, str]]:
        description = self.description
        kinds = " and ".join(KIND_NAMES[kind] for kind in description.kinds)
        facts = [
            ("exporter", description.tool or "not stated"),
            ("standard", f"FMI {description.fmi_version}, {kinds or 'Scheduled Execution'}"),
            ("holds", holdings(description)),
            ("runs here", self.runs),
        ]
        if description.states:
            facts.append(("states", f"{description.states:,}"))
        if description.internal_step:
            facts.append(("own step", f"{description.internal_step:g} s"))
        experiment = description.experiment
        suggested = {
            "start at {:g} s": experiment.start_time,
            "stop at {:g} s": experiment.stop_time,
            "step {:g} s": experiment.step,
        }
        suggested["tolerance {:g}"] = experiment.tolerance
        if phrases := [text.format(number) for text, number in suggested.items() if number]:
            facts.append(("suggests", ", ".join(phrases)))
        return facts


def _group(variable: Variable) -> str:
    roles = ("input", "output", "parameter")
    return GROUPS[roles.index(variable.causality) if variable.causality in roles else -1]


def _row(variable: Variable) -> tuple[str, ...]:
    start = variable.start
    text = f"{start:g}" if isinstance(start, float) else "" if start is None else json.dumps(start)
    items = ", ".join(f"{name} = {number}" for name, number in variable.items)
    is_tunable = variable.tunable and variable.causality != "input"
    about = filter(None, [variable.description, items and f"({items})", "(tunable)" * is_tunable])
    return variable.name, variable.type, variable.unit or "", text, " ".join(about)


def _record(variable: Variable) -> dict[str, object]:
    fields = (
        "name",
        "causality",
        "variability",
        "type",
        "unit",
        "start",
        "settable",
        "description",
    )
    record = {field: getattr(variable, field) for field in fields}
    if variable.items:
        record["items"] = dict(variable.items)
    if isinstance(variable.start, float) and not math.isfinite(variable.start):
        record["start"] = str(variable.start)
    return record


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Plain columns: a table library takes seconds over the rows of a large FMU."""
    widths = [min(WIDEST_COLUMN, max(map(len, column))) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
