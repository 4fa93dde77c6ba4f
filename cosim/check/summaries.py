"""A check as JUnit XML, as Markdown for a pull request, as a page, and as JSON."""

import re
import xml.etree.ElementTree as ET
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from cosim.check import findings
from cosim.check.verdict import Verdict
from cosim.errors import InputError, Problems
from cosim.files import way_to
from cosim.files.ownership import SEAL, OutputFile
from cosim.report import page
from cosim.report.grid import Cell, Grid
from cosim.report.messages import shortened
from cosim.report.summary import as_data, json_text
from cosim.report.text import counted, printable
from cosim.report.verdict import requirements

FAILED = Cell("failed", "bad")
MOST_ROWS = 30
LONGEST_MARKDOWN = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""


class Summaries:
    """Collects verdicts, and keeps only their text, so that their traces can be freed."""

    def __init__(self) -> None:
        self._suites = ET.Element("testsuites", name="cosim check")
        self._rows: list[tuple[str, Cell, str]] = []
        self._details: list[str] = []
        self._reports: list[Path | None] = []
        self._failures: list[str] = []
        self._outcomes: Counter[str] = Counter()

    def add(
        self, verdict: Verdict, pictures: Sequence[Path] = (), report: Path | None = None
    ) -> None:
        """Take in one scenario, and where its own page is."""
        outcome = findings.outcome(verdict)
        self._outcomes[outcome] += 1
        self._suites.append(_suite(verdict))
        word = Cell(outcome) if verdict.passed else FAILED
        self._rows.append((verdict.result.scenario.name, word, findings.extent(verdict)))
        self._reports.append(report)
        if not verdict.passed:
            first, *more = verdict.failures
            said = [f"{first}{f', and {len(more):,} more' * bool(more)}.", findings.cause(verdict)]
            self._failures.append(f"{verdict.result.scenario.name}: {' '.join(said)}")
        if details := list(_details(verdict, pictures)):
            title = f"### {_escape(verdict.result.scenario.name)}"
            self._details.append("\n\n".join([title, *details]))

    def add_orphan(self, name: str, problem: str) -> None:
        """Take in a baseline that has lost its scenario."""
        self._outcomes["failed"] += 1
        self._suites.append(_single_case(name, "(baseline)", "failure", problem))
        self._rows.append((name, FAILED, "nothing"))
        self._reports.append(None)
        self._failures.append(f"{name}: {problem}")
        self._details.append(f"### {_escape(name)}\n\n- {_escape(problem)}")

    @property
    def total(self) -> str:
        """As in "3 scenarios: 2 passed, 1 failed"."""
        outcomes = ", ".join(f"{count:,} {word}" for word, count in self._outcomes.items())
        return f"{counted(self._outcomes.total(), 'scenario')}: {outcomes}"

    def as_junit(self) -> str:
        """A test suite for each scenario, and a test case for each run."""
        return _xml(self._suites)

    def as_markdown(self) -> str:
        """A row for each scenario, and then what moved."""
        table = _table(Grid(["scenario", "result", "compared"], self._rows, labels=3))
        text = "\n\n".join([f"## cosim check of {self.total}", table, *self._details])
        if len(text) > LONGEST_MARKDOWN:
            text = text[:LONGEST_MARKDOWN].rpartition("\n")[0] + "\n\nThe rest is in the reports."
        return text + "\n"

    def as_html(self, folder: Path) -> str:
        """For a file in `folder`: what failed, and a link to each scenario's page."""
        rows: list[list[Cell | str]] = [
            [Cell(name, link=_link(report, folder) if report else None), word, extent]
            for (name, word, extent), report in zip(self._rows, self._reports, strict=True)
        ]
        rows.sort(key=lambda row: row[1] != FAILED)
        table = Grid(["scenario", "result", "compared"], rows, labels=3, sortable=True)
        verdict = page.verdict(self.total, self._failures, "bad" if self._failures else "good")
        return page.document(
            "cosim check", "", verdict, page.section("Scenarios", page.table(table))
        )


class Files:
    """Where the summaries go."""

    def __init__(self, root: Path, junit: Path | None, markdown: Path | None) -> None:
        self._junit = OutputFile(
            junit or root / "check.xml", lambda old: b'<testsuites name="cosim check"' in old[:200]
        )
        self._markdown = OutputFile(
            markdown or root / "check.md", lambda old: old.startswith(b"## cosim check of ")
        )
        self._page = OutputFile(root / "check.html")
        if self._junit.path.absolute() == self._markdown.path.absolute():
            raise InputError(f"{self._junit.path}: both summaries would go there; name two files")

    def write(self, summary: Summaries) -> None:
        """Write all three."""
        self._junit.write(f"{summary.as_junit()}<!-- {SEAL} -->\n")
        self._markdown.write(f"{summary.as_markdown()}\n<!-- {SEAL} -->\n")
        self._page.write(f"{summary.as_html(self._page.path.parent)}<!-- {SEAL} -->\n")

    def retract(self, cause: str) -> None:
        """Put the news that there is no verdict in the place of an earlier one."""
        suites = ET.Element("testsuites", name="cosim check")
        suites.append(_single_case("cosim check", "(no verdict)", "error", cause))
        lines = "\n".join(f"- {_escape(line)}" for line in cause.splitlines())
        texts = {
            self._junit: _xml(suites),
            self._markdown: f"## cosim check has no verdict\n\n{lines}\n\n",
            self._page: page.document(
                "cosim check", "", page.verdict("No verdict", [cause], "bad")
            ),
        }
        problems = Problems()
        for file, text in texts.items():
            with problems.at(file.path):
                file.claim()
                if file.path.is_file() or not file.path.exists():  # what a pipe got would stay
                    file.withdraw()  # which works on a full disk too
                    file.write(f"{text}<!-- {SEAL} -->\n")
        problems.raise_any()


def as_json(verdict: Verdict) -> str:
    """The content of `metrics.json`, and the verdict under the key ``check``."""
    found = {
        "passed": verdict.passed,
        "accepted": verdict.accepted,
        "baseline": verdict.baseline.as_posix(),
        "changes": verdict.changes,
        "failures": verdict.failures,
        "by_chance": [run.label for run in verdict.runs if run.by_chance],
        "notes": verdict.notes,
    }
    return json_text(as_data(verdict.result) | {"check": found})


def _link(report: Path, folder: Path) -> str:
    return quote(way_to(report, folder).as_posix())


def _suite(verdict: Verdict) -> ET.Element:
    name = printable(verdict.result.scenario.name)
    suite = ET.Element("testsuite", name=name)

    def case(label: str, kind: str, reasons: Sequence[str]) -> None:
        element = ET.SubElement(suite, "testcase", classname=name, name=printable(label))
        if reasons:
            outcome = ET.SubElement(element, kind, message=printable(reasons[0]))
            outcome.text = printable("\n".join([*reasons, findings.cause(verdict)]).strip())

    if verdict.problems and not verdict.accepted:
        case("(baseline)", "failure", verdict.problems)
    missed = {(x.run, x.requirement): x.message for x in verdict.result.misses if x.requirement}
    apart = {*missed.values()}
    for at, check in enumerate(verdict.runs):
        reasons = [reason for reason in verdict.reasons(check) if reason not in apart]
        case(check.label, "failure" if check.run.error is None else "error", reasons)
        for title, found in check.run.requirements.items():
            said = [] if found.met else [missed.get((at, title), str(found))]
            case(f"{check.label}: {title}", "skipped" if found.met is None else "failure", said)
    _count(suite)
    return suite


def _single_case(name: str, label: str, kind: str, reason: str) -> ET.Element:
    suite = ET.Element("testsuite", name=printable(name))
    case = ET.SubElement(suite, "testcase", classname=printable(name), name=label)
    ET.SubElement(case, kind, message=printable(reason)).text = printable(reason)
    _count(suite)
    return suite


def _xml(suites: ET.Element) -> str:
    _count(suites)
    ET.indent(suites)
    return ET.tostring(suites, "unicode", xml_declaration=True) + "\n"


def _count(element: ET.Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in tags.items():
        element.set(attribute, str(sum(1 for _ in element.iter(tag))))


def _details(verdict: Verdict, pictures: Sequence[Path]) -> Iterator[str]:
    if cause := findings.cause(verdict):
        yield _escape(cause)
    if remarks := [*shortened(findings.remarks(verdict), MOST_ROWS), *verdict.notes]:
        yield "\n".join(f"- {_escape(line)}" for line in remarks)
    if (required := requirements(verdict.result)).rows:
        yield _table(required)
    for grid, hidden in findings.moved(verdict, MOST_ROWS):
        yield _table(grid) + f"\n\n... and {hidden:,} more" * bool(hidden)
    if pictures:
        outside = sum(not all(check.passed for check in run.curves) for run in verdict.runs)
        which = f" of the first of {outside:,} runs" * (outside > len(pictures))
        yield f"Pictures{which}: " + ", ".join(_escape(path.as_posix()) for path in pictures)


def _table(grid: Grid) -> str:
    rule = ["---" if column < grid.labels else "---:" for column in range(len(grid.header))]
    rows = [
        [f"**{_escape(cell.text)}**" if cell.tone == "bad" else _escape(cell.text) for cell in row]
        for row in grid.cells()
    ]
    return "\n".join(
        f"| {' | '.join(row)} |" for row in [[*map(_escape, grid.header)], rule, *rows]
    )


def _escape(text: str) -> str:
    """On one line, and with no markup. An underscore inside a word is none."""
    line = " ".join(printable(text).split())
    line = re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", line)
    return line.replace("&", "&amp;").replace("<", "&lt;").replace("@", "@&#8203;")
