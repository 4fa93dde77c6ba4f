"""What a reader must know besides the numbers."""

from cosim.outcome import Outcome, Run
from cosim.report.text import counted, run_label


def messages(result: Outcome, most: int) -> dict[str, list[str]]:
    """Notes, errors and misses, at most `most` of each. What several runs share stands once."""
    notes: dict[str, list[Run]] = {}
    errors: dict[str, list[Run]] = {}
    for run in result.runs:
        for note in run.notes:
            notes.setdefault(note, []).append(run)
        if run.error is not None:
            errors.setdefault(run.error, []).append(run)
    found = {
        "note": [f"{_who(runs, result)}{note}" for note, runs in notes.items()],
        "failed": [f"{_who(runs, result)}{error}" for error, runs in errors.items()],
        "missed": [miss.message for miss in result.misses],
    }
    return {kind: shortened(lines, most) for kind, lines in found.items()}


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
