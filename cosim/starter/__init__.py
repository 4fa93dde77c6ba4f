"""The starter project that `cosim init` writes."""

import os
from contextlib import ExitStack
from pathlib import Path

from cosim.errors import InputError, Problems
from cosim.files.ownership import OutputFile

TEMPLATES = Path(__file__).with_name("template")
FILES = {
    "README.md": "README.md",
    "scenarios/warm_up.yaml": "warm_up.yaml",
    "scenarios/setpoint_drop.yaml": "setpoint_drop.yaml",
    "controllers/speed_control.py": "speed_control.py",
    ".github/workflows/cosim.yml": "workflow.yml",
    ".gitignore": "gitignore",
}
OPTIONAL = ("README.md", ".gitignore")
"""A repository usually has these already, and then keeps its own."""


def create(folder: Path) -> dict[str, bool]:
    """Write the project, and say for each file whether it was written. Nothing is overwritten."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file; name a folder, which need not exist")
    texts = {name: (TEMPLATES / template).read_text("utf-8") for name, template in FILES.items()}
    kept = [name for name in OPTIONAL if os.path.lexists(folder / name)]
    outputs = {name: OutputFile(folder / name, once=True) for name in texts if name not in kept}
    problems = Problems()
    for output in outputs.values():
        with problems.at(output.path):
            output.claim()
    problems.raise_any()
    with ExitStack() as undo:  # Half a project would be in the way of the next try.
        for name, output in outputs.items():
            output.write(texts[name])
            undo.callback(output.path.unlink)
        undo.pop_all()
    return {name: name in outputs for name in texts}
