"""LabVIEW's measurement files (.lvm), which keep units and often the times apart from the rows."""

from cosim.tables.cells import CellError
from cosim.tables.layout import TableLayout

FIRST_WORDS = "LabVIEW Measurement"


def plain_table(text: str) -> tuple[str, TableLayout]:
    """The same lines, with only whole rows of data left among them, and their layout."""
    separator = "," if text.startswith(f"{FIRST_WORDS},") else "\t"
    lines = text.split("\n")
    details: dict[str, list[str]] = {}
    layout, count = None, 0
    for number, line in enumerate(lines):
        first, *rest = row = line.split(separator)
        lines[number] = ""
        if first == "X_Value":
            unit = details.get("X_Dimension", ["Time"])[0].replace("Time", "s")
            labels = ["", *details.get("Y_Unit_Label", []), *[""] * len(row)]
            units = [unit if name == first else labels[at] for at, name in enumerate(row)]
            marks = set(details.get("Decimal_Separator", [])[:1]) & {".", ","}
            layout, count = (
                layout or TableLayout(separator, row, units, number, number + 1, marks),
                0,
            )
            if (row, units) != (layout.headings, layout.units):
                raise CellError(number, "this segment has other channels; save it by itself")
        elif layout is None or first[:1].isalpha() or first.startswith("*"):
            details[first] = rest
        elif "".join(row).strip():
            width = len(layout.headings)
            if details.get("X_Columns", [""])[0] == "No":
                row[0] = repr(
                    _same(details, "X0", number) + count * _same(details, "Delta_X", number)
                )
            if layout.headings[-1] == "Comment" and len(row) >= width - 1:  # most rows have none
                row = [*row[: width - 1], " ".join(row[width - 1 :]).replace('"', "'")]
            lines[number], count = separator.join(row), count + 1
    if layout is None:
        raise CellError(0, "no line starts with X_Value; save the file with a segment header")
    return "\n".join(lines), layout


def _same(details: dict[str, list[str]], key: str, line: int) -> float:
    try:
        (value,) = {float(cell.replace(",", ".")) for cell in details[key] if cell}
    except (KeyError, ValueError):
        raise CellError(line, f"the channels share no {key}; save one time for each") from None
    return value
