"""A check in a terminal."""

from rich.text import Text

from cosim.check import findings
from cosim.check.store import Orphan
from cosim.check.verdict import Verdict
from cosim.report.messages import messages, shortened
from cosim.report.terminal import MOST_MESSAGES, STYLES, console, show_grid, show_lines
from cosim.report.text import printable
from cosim.report.verdict import requirements

MOST_ROWS = 20


def show(verdict: Verdict) -> None:
    """Print one line for a scenario that passed, and what moved or is untested."""
    out = console()
    word = findings.outcome(verdict).upper()
    line = Text.assemble(
        (f"{word} ", STYLES["best" if verdict.passed else "bad"]),
        (printable(verdict.result.scenario.name), "bold"),
        f": {findings.extent(verdict)}",
    )
    out.print(line, soft_wrap=True)
    lines = [findings.cause(verdict), *shortened(findings.remarks(verdict), MOST_MESSAGES)]
    for text in filter(None, lines):
        out.print(f"  {printable(text)}", soft_wrap=True)
    all_met = all(x.met for run in verdict.result.runs for x in run.requirements.values())
    if (required := requirements(verdict.result)).rows and not (verdict.passed and all_met):
        out.print()
        show_grid(out, required)
    tables = findings.moved(verdict, MOST_ROWS)
    for grid, hidden in tables:
        out.print()
        show_grid(out, grid)
        if hidden:
            out.print(f"... and {hidden:,} more", style="dim")
    if tables and not verdict.passed and not verdict.accepted:
        out.print("If these changes are intended, check again with `--accept`.", style="dim")
    if tables:
        out.print()


def show_orphan(orphan: Orphan, *, on_stderr: bool) -> None:
    """Print that a baseline has lost its scenario."""
    if on_stderr or not orphan.fails:
        return show_lines("failed" if orphan.fails else "note", [orphan.problem])
    line = Text.assemble(("FAILED ", STYLES["bad"]), (printable(orphan.name), "bold"), ": not run")
    return console().print(line, f"  {printable(orphan.problem)}", sep="\n", soft_wrap=True)


def show_notes(verdict: Verdict) -> None:
    """Print the notes of the check and of its runs on stderr."""
    show_lines("note", [*verdict.notes, *messages(verdict.result, MOST_MESSAGES)["note"]])
