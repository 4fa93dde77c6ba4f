"""What a result comes to: its verdict, what it was changed by, and its requirements."""

import math
from collections import Counter

from cosim.outcome import Outcome
from cosim.plan import Scenario
from cosim.report.grid import TONES, Cell, Grid, Tone, by_controller, margin_text
from cosim.report.ranking import required
from cosim.report.text import counted
from cosim.trace import Assessment


def subtitle(scenario: Scenario) -> str:
    """Its description, with the overrides that may have made that untrue."""
    given = (x for x in scenario.settings if x.source.startswith("--"))
    changed = [
        f"{x.key} = {x.value[:100]}{'...' * (len(x.value) > 100)}"
        for x in given
        if x.source != "--controller"
    ]
    if not changed:
        return scenario.description
    opening = f"{scenario.description}, but with" if scenario.description else "With"
    return f"{opening} {'; '.join(changed)}"


def headline(result: Outcome) -> tuple[str, Tone]:
    """One sentence on all runs. It is good only if something was asked of them, and tested."""
    runs, jobs = counted(len(result.runs), "run"), result.scenario.jobs
    missed = len({miss.run for miss in result.misses})
    halves = sum(
        bool(run.half_step and run.half_step.error and not run.error) for run in result.runs
    )
    counts = {
        "failed": len(result.failed),
        "failed at half the step": halves,
        "missed what was required": missed,
    }
    if said := [f"{count:,} {what}" for what, count in counts.items() if count]:
        return f"Of {runs}, {' and '.join(said)}", "bad"
    untested = {
        name for run in result.runs for name, x in run.requirements.items() if x.met is None
    }
    if untested:
        return f"{runs} finished, with {counted(len(untested), 'requirement')} untested", "doubt"
    if result.scenario.expectations or any(job.requirements for job in jobs):
        return f"{runs} finished, and nothing that was required is missed", "good"
    return f"{runs} finished; the scenario sets no expectation or requirement", ""


def requirements(result: Outcome) -> Grid:
    """A row for each requirement and controller. Of a sweep's runs, it has the extremes."""
    rows: list[list[Cell | str]] = [
        [name, controller, *_cells(found)]
        for name in required(result)
        for controller, runs in by_controller(result.runs).items()
        if (found := [run.requirements[name] for run in runs if name in run.requirements])
    ]
    margin = "least margin" if result.scenario.swept else "margin"
    return Grid(["requirement", "controller", "result", margin, "first missed at"], rows, labels=3)


def wording(result: Outcome, name: str) -> str:
    """A requirement as it was typed."""
    jobs = result.scenario.jobs
    return next((job.requirements[name].text for job in jobs if name in job.requirements), "")


def _cells(found: list[Assessment]) -> list[Cell]:
    counts = Counter[str](one.status for one in found)
    words = [word for word in ("missed", "untested", "met") if counts[word]]
    said = ", ".join(f"{counts[word]:,} {word}" for word in words) if len(found) > 1 else words[0]
    least = min(found, key=lambda one: math.inf if one.margin is None else one.margin)
    times = [one.first_violation for one in found if one.first_violation is not None]
    first = f"{min(times):.10g} s" if times else ""
    return [Cell(said, TONES[words[0]], least.remark), Cell(margin_text(least)), Cell(first)]


def coupling(result: Outcome) -> str:
    """The estimated error from coupling, if there is any coupling."""
    errors = [run.coupling_error for run in result.runs if run.coupling_error is not None]
    if not errors:
        return ""
    where = ", in the worst run" * (len(errors) > 1)
    return f"Estimated coupling error: {100 * max(errors):.2g}% of a signal's range{where}"
