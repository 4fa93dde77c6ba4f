"""What the benchmarks share: the test FMUs, and the rows of the result."""

import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

ROOT = Path(__file__).parent.parent


class Row(NamedTuple):
    """One measurement."""

    work: str
    who: str
    figure: str
    ratio: float | None = None
    """Its time over that of the first row of its work."""


def specimens() -> ModuleType:
    """The tests' package that builds small FMUs."""
    if str(ROOT / "tests") not in sys.path:
        sys.path.append(str(ROOT / "tests"))
    return importlib.import_module("specimens")


def specimen(*arguments: Any, **options: Any) -> Path:
    """One of those FMUs."""
    return Path(specimens().specimen(*arguments, **options))
