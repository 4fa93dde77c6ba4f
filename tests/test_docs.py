"""The docs' examples run, their links lead somewhere, and what is generated is current."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import cosim
from scripts import write_reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language, start):
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"(?ms)^```{language}\n({start}.*?)^```", text)


EXAMPLES = [
    page for page in PAGES if blocks(page, "(?:yaml|python)", r"(?:# scenario\b|import cosim)")
]


@pytest.mark.parametrize("page", EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    """A block that starts with a file's name is that file, for the scenarios and scripts."""
    for block in blocks(page, r"\w+", r"# [\w-]+\.\w+\n"):
        heading, text = block.split("\n", 1)
        (tmp_path / heading[2:]).write_text(text, encoding="utf-8")
    for block in blocks(page, "yaml", r"# scenario\b"):
        (tmp_path / "example.yaml").write_text(block, encoding="utf-8")
        result = cosim.run(tmp_path / "example.yaml", jobs=1)
        assert not result.failed, result.failed[0].error
        assert not result.misses
    if script := "\n".join(blocks(page, "python", "import cosim")):
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r'\]\((?!https?:)([^)# ]*)#?([^) ]*)(?: "[^"]*")?\)', page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings
            ]


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "README.md"
    listed = re.findall(r"\]\(([^)#]+)\)", index.read_text("utf-8"))
    assert [page.name for page in PAGES[1:] if page != index and page.name not in listed] == []


def test_the_reference_and_the_schemas_are_current():
    for path, text in write_reference.files().items():
        assert path.read_text("utf-8") == text, "run python scripts/write_reference.py"
