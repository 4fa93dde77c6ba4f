"""Follows docs/tutorial.md in an empty folder, and checks what it shows: python -m scripts.tutorial

| In the page | Is |
|---|---|
| An `sh` block | Commands. Each ends with status 0, or with that in its comment |
| A `text` block | Some of the lines that the last command printed, in their order |
| A `python` or `yaml` block | The file that its first line names |
| A `diff` block | A change to that file. Lines that replace nothing are added at its end |
| A picture | A copy of the file that its title names |
"""

import math
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click

import cosim
from scripts.study.pages import DOCS

PAGE = DOCS / "tutorial.md"
PARTS = re.compile(
    r"(?P<any_numbers><!-- any numbers -->\n)?^```(?P<language>\w+)\n(?P<body>.*?)^```"
    r'|^!\[[^\n]*\]\((?P<picture>\S+) "(?P<source>[^"]+)"\)',
    re.MULTILINE | re.DOTALL,
)
COMMAND = re.compile(r'(?P<words>[\w ./="-]+?)(?: +# exit status (?P<status>\d))?')
"""Only characters that mean the same to bash and to PowerShell."""
NUMBER = re.compile(r"(?<![\w.])[-+]?\d+(?:\.\d+)?(?:e[-+]\d+)?\*?")
TOLERANCE = 0.15
"""Controllers that move in steps take another path on a rebuilt FMU, or on another processor."""


@dataclass
class Reader:
    """Someone who does what the page says."""

    folder: Path
    printed: str = ""

    def enter(self, line: str) -> None:
        """Run a command, and check its exit status."""
        if not (command := COMMAND.fullmatch(line)):
            raise click.ClickException(f"{line}: bash and PowerShell may read this differently")
        match shlex.split(command["words"]):
            case ["mkdir", name]:
                (self.folder / name).mkdir()
            case ["cd", name]:
                self.folder /= name
            case ["cosim", *arguments]:
                done = subprocess.run(
                    [sys.executable, "-X", "utf8", "-m", "cosim", *arguments],
                    cwd=self.folder, capture_output=True, encoding="utf-8", check=False,
                )  # fmt: skip
                self.printed = done.stdout + done.stderr
                if done.returncode != int(command["status"] or 0):
                    raise click.ClickException(f"{line}: status {done.returncode}\n{self.printed}")
            case _:
                raise click.ClickException(f"{line}: only mkdir, cd and cosim are known")

    def save(self, heading: str, lines: list[str]) -> None:
        """Write a listing to its file."""
        cosim.write_text(self.folder / heading.removeprefix("# "), "\n".join([*lines, ""]))

    def edit(self, heading: str, lines: list[str]) -> None:
        """Apply a diff, in which each removed line is followed by the one that replaces it."""
        path = self.folder / heading.removeprefix("# ")
        text, remaining = path.read_text("utf-8"), iter(lines)
        for line in remaining:
            if line.startswith("+"):
                text += f"{line[1:]}\n"
            elif line[1:] in text:
                text = text.replace(line[1:], next(remaining)[1:])
            else:
                raise click.ClickException(f"{path.name} has no {line[1:]!r}:\n{text}")
        cosim.write_text(path, text)

    def find(self, shown: list[str], *, any_numbers: bool) -> Iterator[str]:
        """The printed line for each one that is shown: the same words, and similar numbers."""
        remaining = iter(self.printed.splitlines())
        for line in shown:
            found = next((one for one in remaining if _words(one) == _words(line)), None)
            if found is None or not (any_numbers or _near(line, found)):
                raise click.ClickException(f"it shows\n{line}\nbut cosim printed\n{self.printed}")
            yield found.rstrip()


def _words(line: str) -> list[str]:
    return NUMBER.sub("#", line).split()


def _near(shown: str, printed: str) -> bool:
    numbers = ([float(one.rstrip("*")) for one in NUMBER.findall(x)] for x in (shown, printed))
    return all(math.isclose(*pair, rel_tol=TOLERANCE) for pair in zip(*numbers, strict=True))


@click.command()
@click.option("--publish", is_flag=True, help="Write the new numbers and pictures into the docs.")
def main(publish: bool) -> None:
    """Follow the tutorial, and fail where cosim does not do what it shows."""

    def follow(part: re.Match[str]) -> str:
        lines = (part["body"] or "").splitlines()
        match part["language"]:
            case "sh":
                for line in lines:
                    reader.enter(line)
            case "text":
                found = reader.find(lines, any_numbers=publish or bool(part["any_numbers"]))
                return part[0].replace(part["body"], "\n".join([*found, ""]))
            case "diff":
                reader.edit(lines[0], lines[1:])
            case None:
                copies = DOCS / part["picture"] if publish else Path(scratch, "picture")
                shutil.copyfile(reader.folder / part["source"], copies)
            case _:
                reader.save(lines[0], lines[1:])
        return part[0]

    with tempfile.TemporaryDirectory() as scratch:
        reader = Reader(Path(scratch))
        current = PARTS.sub(follow, PAGE.read_text("utf-8"))
    if publish:
        cosim.write_text(PAGE, current)
    click.echo("The tutorial does what it shows.")


if __name__ == "__main__":
    main()
