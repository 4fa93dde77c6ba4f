"""The starter project that `cosim init` writes."""

from pathlib import Path

from cosim.errors import InputError
from cosim.files import write_text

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
    present = [name for name in texts if (folder / name).exists()]
    if clashes := [name for name in present if name not in OPTIONAL]:
        remedy = "move it away, or choose another folder"
        raise InputError(*(f"{folder / name}: this exists already; {remedy}" for name in clashes))
    for name, text in texts.items():
        if name not in present:
            write_text(folder / name, text)
    return {name: name not in present for name in texts}
