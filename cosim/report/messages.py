"""What a reader must know besides the numbers."""

import re
from collections.abc import Iterable, Sequence

from cosim.outcome import Outcome, Run
from cosim.report.ranking import worst_misses
from cosim.report.text import counted, run_label

_NUMBER = re.compile(r"(?<=[\s=(\[])[-+]?\d[\d.]*(e[-+]?\d+)?")


def messages(result: Outcome, most: int) -> dict[str, list[str]]:
    """Notes, errors and misses, at most `most` of each. What several runs share stands once."""
    found = {
        "note": once_each(result, (run.notes for run in result.runs)),
        "failed": errors(result),
        "missed": [miss.message for miss in worst_misses(result)],
    }
    return {kind: shortened(lines, most) for kind, lines in found.items()}


def once_each(result: Outcome, said: Iterable[Sequence[str]]) -> list[str]:
    """What is `said` of each run, with every distinct line once, after the runs that it is of."""
    lines: dict[str, list[Run]] = {}
    for run, own in zip(result.runs, said, strict=True):
        for line in own:
            lines.setdefault(line, []).append(run)
    return [f"{_who(runs, result)}{line}" for line, runs in lines.items()]


def error_kind(error: str) -> str:
    """What errors share that differ only in their numbers."""
    return _NUMBER.sub("#", error)


def failures(result: Outcome) -> list[list[int]]:
    """The rows that failed, for each `error_kind`."""
    kinds: dict[str, list[int]] = {}
    for row, run in enumerate(result.runs):
        if run.error is not None:
            kinds.setdefault(error_kind(run.error), []).append(row)
    return [*kinds.values()]


def errors(result: Outcome) -> list[str]:
    """Each error once. In a sweep, the first of a kind stands for the others."""
    if not result.scenario.swept:
        return once_each(result, ([] if x.error is None else [x.error] for x in result.runs))
    lines = []
    for rows in failures(result):
        error = result.runs[rows[0]].error
        same = [result.runs[row] for row in rows if result.runs[row].error == error]
        others = len(rows) - len(same)
        alike = f"\n  {counted(others, 'more run')} failed like this, with other numbers"
        lines.append(f"{_who(same, result)}{error}{alike * bool(others)}")
    return lines


def shortened(lines: list[str], most: int) -> list[str]:
    """The first lines, and how many more there are."""
    return lines if len(lines) <= most else [*lines[:most], f"... and {len(lines) - most:,} more"]


def _who(runs: list[Run], result: Outcome) -> str:
    if len(runs) == len(result.runs) > 1:
        return "every run: "
    if not result.scenario.swept:
        return ", ".join(run.controller for run in runs) + ": "
    others = f" and {counted(len(runs) - 1, 'other run')}" if len(runs) > 1 else ""
    return f"{run_label(runs[0].controller, runs[0].case)}{others}: "
