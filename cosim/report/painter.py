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
from collections.abc import Callable, Iterator, Sequence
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


def as_png(
    title: str, subtitle: str, charts: Sequence["Chart"], meanwhile: Callable[[], object] = tuple
) -> bytes:
    """`picture.as_png`. What the second process fails at is tried here, where an error shows."""
    content, answers, drawn = (title, subtitle, [chart.as_seen() for chart in charts]), None, b""
    if _painter and _painter.stdin:
        with contextlib.suppress(OSError):
            pickle.dump(content, _painter.stdin)
            _painter.stdin.flush()
            answers = _painter.stdout
    try:
        meanwhile()
    finally:  # An answer that stayed in the pipe would pass for the next picture.
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            drawn = pickle.load(answers) if answers else b""
    if drawn:
        return drawn
    from cosim.report import picture

    return picture.as_png(*content)


def serve() -> None:
    """Answer each request on stdin with its picture, until the parent hangs up."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if hasattr(os, "nice"):
        os.nice(5)  # The table comes first.
    gc.disable()
    from matplotlib.artist import ArtistInspector

    # A quarter of matplotlib's import goes to listing setters in docstrings that nobody reads.
    ArtistInspector.get_setters = lambda _: []  # type: ignore[assignment, method-assign]
    from cosim.report import picture

    picture.as_png("The fonts", "load now too", [])
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    while True:
        pickle.dump(picture.as_png(*pickle.load(sys.stdin.buffer)), answers)
        answers.flush()
