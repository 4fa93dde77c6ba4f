"""Imports whose dataclasses come from the cache."""

import os
import subprocess
import sys

SCRIPT = """
import dataclasses, gc, sys
from cosim.preloading import preload

compiled = []
sys.addaudithook(lambda event, what: event == "compile" and compiled.append(what[0]))
preload(["shape"])
count = sum(b"def __init__" in text for text in compiled if isinstance(text, bytes))
from shape import Shape
assert gc.isenabled() and "exec" not in vars(dataclasses)
assert Shape() == Shape() and hash(Shape()) == hash(Shape())
print(Shape(), count)
"""


def preloaded(folder, fields, cache="cache"):
    """What a new process makes of a class, and how many constructors it had to compile."""
    (folder / "shape.py").write_text(
        f"import dataclasses\n@dataclasses.dataclass(frozen=True)\nclass Shape: {fields}"
    )
    environment = os.environ | {"COSIM_CACHE": str(folder / cache)}
    command = [sys.executable, "-B", "-c", SCRIPT]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).strip()


def test_methods_are_compiled_once_and_follow_each_edit(tmp_path):
    assert preloaded(tmp_path, "width: int = 1") == "Shape(width=1) 1"
    assert preloaded(tmp_path, "width: int = 1") == "Shape(width=1) 0"
    assert preloaded(tmp_path, "width: int = 2") == "Shape(width=2) 0"
    assert preloaded(tmp_path, "depth: int = 2") == "Shape(depth=2) 1"


def test_a_cache_that_is_damaged_or_cannot_be_written_does_no_harm(tmp_path):
    preloaded(tmp_path, "width: int = 1")
    (file,) = (tmp_path / "cache" / "dataclasses").iterdir()
    file.write_bytes(file.read_bytes()[:-9] + bytes(9))
    assert preloaded(tmp_path, "width: int = 1") == "Shape(width=1) 1"
    assert preloaded(tmp_path, "width: int = 1", cache="shape.py") == "Shape(width=1) 1"
