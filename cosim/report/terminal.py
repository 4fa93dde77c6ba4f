"""Results in a terminal: tables on stdout, messages on stderr."""

import textwrap
from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cosim.outcome import Outcome
from cosim.report import grid, listing, moves, ranking, verdict
from cosim.report.grid import Cell, Grid
from cosim.report.messages import messages
from cosim.report.text import counted, printable, run_label

MOST_MESSAGES = 10
STYLES = {
    "": "",
    "best": "bold green",
    "good": "green",
    "bad": "bold red",
    "doubt": "yellow",
    "lead": "bold",
    "faint": "dim",
}


def console(*, stderr: bool = False) -> Console:
    """A console that prints users' text as it is."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show(result: Outcome) -> None:
    """Print a result's tables, and then what went wrong."""
    out, scenario = console(), result.scenario
    title, about = Text(printable(scenario.name), "bold"), verdict.subtitle(scenario)
    out.print(Text.assemble(title, printable(about and f": {about}")))
    if not scenario.swept:
        comparison = grid.comparison(result)
        show_grid(out, comparison)
        if comparison.has("best"):
            out.print("* best", style="dim")
    elif len(result.runs) <= listing.MOST_LISTED:
        _show_listing(out, result)
    else:
        for controller, runs in grid.by_controller(result.runs).items():
            out.print(f"\n{printable(listing.tally(controller, runs))}")
            show_grid(out, listing.spread(result, runs))
    if worst := ranking.worst_cases(result) if scenario.swept else []:
        out.print(printable(f"\nWorst by {ranking.worst_by(result)}:"))
    for row in worst:
        label = run_label(result.runs[row].controller, result.runs[row].case)
        out.print(printable(f"  row {row}: {label}"), soft_wrap=True)
    if (required := verdict.requirements(result)).rows:
        out.print()
        show_grid(out, required)
    if error := verdict.coupling(result):
        out.print(error, style="dim")
    show_messages(result)
    if any(run.half_step for run in result.runs):
        out.print(f"\n{moves.caption(result)}", style="bold")
        if (table := moves.moves(result)).rows:
            show_grid(out, table)


def show_messages(result: Outcome) -> None:
    """Print notes, errors and missed expectations on stderr."""
    for kind, lines in messages(result, MOST_MESSAGES).items():
        show_lines(kind, lines)


def show_lines(kind: str, lines: Sequence[str]) -> None:
    """Print messages of one kind on stderr."""
    label = (f"{kind}: ", "yellow" if kind == "note" else STYLES["bad"])
    for line in lines:
        console(stderr=True).print(Text.assemble(label, printable(line)), soft_wrap=True)


def show_grid(out: Console, table: Grid) -> None:
    """Print a table; in several parts if it is too wide, since no digit may be cut off."""
    for part in _parts(table, out.width):
        out.print(part)


def _show_listing(out: Console, result: Outcome) -> None:
    table = listing.listing(result, range(len(result.runs)))
    wrapped = [title.replace(" [", "\n[").replace("_", "_\n") for title in table.header]
    first = next(_parts(Grid(wrapped, table.rows, table.labels), out.width))
    out.print(first)
    if hidden := len(table.header) - len(first.columns):
        out.print(f"... and {counted(hidden, 'more metric')} in the sweep's table", style="dim")


def _parts(table: Grid, room: int) -> Iterator[Table]:
    """Tables that fit `room`: each has the labels, and as many other columns as possible."""
    mark = " " if table.has("best") else ""
    rows = [[Cell(title) for title in table.header], *table.cells()]
    for row in (one for one in rows[1:] if one[0].text in table.leading):
        row[0] = Cell(row[0].text, "lead")
    columns = [
        [_text(cell, mark if index >= table.labels else "") for cell in column]
        for index, column in enumerate(zip(*rows, strict=True))
    ]
    labels, rest = columns[: table.labels], columns[table.labels :]
    if _width(columns) > room:
        labels = [[_wrapped(text, room * 2 // 5) for text in column] for column in labels]
    if _width(labels + rest) > room:
        narrow = [[_stacked(text) for text in column] for column in rest]
        rest = narrow if _width(labels + narrow) <= room else rest
    while True:
        count = 1
        while count < len(rest) and _width(labels + rest[: count + 1]) <= room:
            count += 1
        yield _table(labels + rest[:count], table.labels, room)
        if not (rest := rest[count:]):
            return


def _text(cell: Cell, mark: str) -> Text:
    return Text(printable(cell.text) + ("*" if cell.tone == "best" else mark), STYLES[cell.tone])


def _wrapped(text: Text, width: int) -> Text:
    if len(text) <= width:
        return text
    lines = textwrap.wrap(text.plain, width, subsequent_indent="    ", break_long_words=False)
    return Text("\n".join(lines), style=text.style)


def _stacked(text: Text) -> Text:
    """On several lines, broken between words."""
    words = text.plain.rstrip()
    return Text(
        words.replace(" ", "\n").replace("_", "_\n") + text.plain[len(words) :], style=text.style
    )


def _width(columns: Sequence[Sequence[Text]]) -> int:
    widths = (
        max(cell_len(line) for text in column for line in text.plain.split("\n"))
        for column in columns
    )
    return sum(widths) + len(columns) - 1


def _table(columns: Sequence[Sequence[Text]], labels: int, room: int) -> Table:
    gap = min(2, max(0, room - _width(columns)) // max(1, len(columns) - 1))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, gap))
    aligned = [_right(column) if at >= labels else column for at, column in enumerate(columns)]
    for column in aligned:
        table.add_column(column[0], overflow="fold")
    for row in zip(*(column[1:] for column in aligned), strict=True):
        table.add_row(*row)
    return table


def _right(column: Sequence[Text]) -> list[Text]:
    """Aligned here, because rich would drop the space that stands in for the best value's mark."""
    width = _width([column])
    return [
        Text(
            "\n".join(" " * (width - cell_len(line)) + line for line in text.plain.split("\n")),
            style=text.style,
        )
        for text in column
    ]
