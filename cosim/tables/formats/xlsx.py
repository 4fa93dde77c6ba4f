"""The cells of an xlsx file, each with what its number format says about it."""

import functools
import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import IO, Any, NamedTuple

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import STRIP_RE, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

UNCALCULATED = "=?"
"""The text of a formula that was saved without its result."""
FRACTION = "fraction"
"""The unit of a cell that shows 50% and holds 0.5."""
SCALED = "thousands"
"""That of a cell that shows 1.5 and holds 1500."""
_FIRST_DATE = 10_000  # days: a cell that shows only a clock, and holds more, has a date too
_STALE = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)|calcOnSave=["'](?:0|false)""")
_SECTION = re.compile(r'(?:"[^"]*"|\\.|[^;])+')
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[[^]]*\]|[_*].|(?i:general|e[-+])|[0#?.,@()+-]|(.)')


class Content(NamedTuple):
    """Of a cell that is not empty. Dates and times are text, as a CSV file would spell them."""

    value: float | str
    unit: str = ""


Line = dict[int, Content]
"""The cells of a row, by their columns."""


class Worksheet(WorkSheetParser):  # type: ignore[misc]
    """openpyxl's parser. Its public sheets give either formulas or results, and fill every gap."""

    def __init__(self, reader: ExcelReader, sheet: Any) -> None:
        source = reader.archive.open(sheet._worksheet_path)
        super().__init__(source, reader.shared_strings, data_only=True, epoch=reader.wb.epoch)
        self._is_stale = _STALE.search(reader.archive.read(reader.parser.workbook_part_name))
        self._format = functools.cache(
            lambda style: ReadOnlyCell(sheet, 1, 1, None, style_id=style or 0).number_format
        )

    def lines(self) -> Iterator[tuple[int, Line]]:
        """The rows that hold something, each after its position from 0."""
        for number, cells in self.parse():
            if line := {column: content for column, content in cells if content.value != ""}:
                yield number - 1, line

    def merges(self) -> list[tuple[range, range]]:
        """The rows and columns of each merged cell. They are known after the last of `lines`."""
        found = self.merged_cells.mergeCell if self.merged_cells else ()
        return [(range(x.min_row - 1, x.max_row), range(x.min_col, x.max_col + 1)) for x in found]

    def parse_cell(self, element: Any) -> tuple[int, Content]:
        """Libraries that cannot calculate save no result, or 0 and a request to recalculate."""
        cell = super().parse_cell(element)
        column, value, kind = cell["column"], cell["value"], cell["data_type"]
        lacks_result = self._is_stale and not value if value is not None else kind == "n"
        if lacks_result and element.find(FORMULA_TAG) is not None:
            return column, Content(UNCALCULATED)
        if value is None or kind == "e":
            return column, Content("")
        if kind in ("n", "b"):
            return column, _shown(value, self._format(cell["style_id"]), self.epoch)
        return column, Content(" ".join(str(value).replace('"', "'").split()))


def worksheets(file: IO[bytes]) -> dict[str, Worksheet]:
    """By their names. Each is read only as far as it is asked for."""
    reader = ExcelReader(file, read_only=True, keep_links=False)
    reader.read()
    return {sheet.title: Worksheet(reader, sheet) for sheet in reader.wb.worksheets}


def _shown(number: float, spelling: str, epoch: datetime) -> Content:
    codes, unit = _meaning(spelling)
    if not codes:
        return Content(float(number), unit)
    is_duration = is_timedelta_format(spelling)
    if is_duration or (number < _FIRST_DATE and not re.search("[dy]", codes)):
        days, rest = divmod(round(number * 86_400_000), 86_400_000)
        clock = (datetime.min + timedelta(milliseconds=rest)).time().isoformat()
        return Content(f"{days} days {clock}" if days or is_duration else clock)
    moment = from_excel(number, epoch)
    is_day = isinstance(moment, datetime) and moment.time() == time() and "h" not in codes
    return Content((moment.date() if is_day else moment).isoformat())


@functools.lru_cache(maxsize=1024)
def _meaning(spelling: str) -> tuple[str, str]:
    """A format's codes if it is a date's or a time's; or else its unit."""
    if is_date_format(spelling):
        return STRIP_RE.sub("", spelling).lower(), ""
    units = set()
    for section in _SECTION.findall(spelling):
        codes = re.sub(r'"[^"]*"|\\.|[_*].|\[[^]]*\]', "", section)
        words = "".join(map("".join, _TOKEN.findall(section))).strip(" +-")
        if re.search(r"[0#?],+(?![0#?,])", codes):
            return "", SCALED
        if "%" in codes:
            units.add(FRACTION)
        elif re.search("(?i)[0#?]|general", codes) and re.search(r"[^\W\d]|[%‰°℃℉]", words):
            units.add(re.sub(r"^[(\[] *(.*?) *[])]$", r"\1", words))
    return "", " or ".join(sorted(units))
