"""Has pictures drawn by a second process, which loads matplotlib while a command still runs.

That import takes as long as everything before a short run's table, and a second core is mostly
idle meanwhile.
"""

import contextlib
import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from cosim.processes import start_python

if TYPE_CHECKING:
    from cosim.report.charts import Chart

_START = "import sys; sys.path[:] = sys.argv[1:]; from cosim.report.painter import serve; serve()"
_painter: "subprocess.Popen[bytes] | None" = None


@contextlib.contextmanager
def standing_by() -> Iterator[None]:
    """Inside `with`, `as_png` uses a second process, unless this one has matplotlib already."""
    global _painter
    if "matplotlib" in sys.modules:
        yield
        return
    _painter = painter = start_python(
        ["-P", "-c", _START, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    try:
        yield
    finally:
        _painter = None
        with contextlib.suppress(OSError), painter:
            painter.kill()


def as_png(title: str, subtitle: str, charts: Sequence["Chart"]) -> bytes:
    """`picture.as_png`. What the second process fails at is tried here, where an error shows."""
    content = title, subtitle, [chart.as_seen() for chart in charts]
    if _painter and _painter.stdin and _painter.stdout:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            pickle.dump(content, _painter.stdin)
            _painter.stdin.flush()
            return bytes(pickle.load(_painter.stdout))
    from cosim.report import picture

    return picture.as_png(*content)


def serve() -> None:
    """Answer each request on stdin with its picture, until the parent hangs up."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if hasattr(os, "nice"):
        os.nice(5)  # The table comes first.
    gc.disable()
    from cosim.report import picture

    gc.freeze()
    gc.enable()
    while True:
        pickle.dump(picture.as_png(*pickle.load(sys.stdin.buffer)), answers)
        answers.flush()
