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
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from cosim.processes import start_python

if TYPE_CHECKING:
    from cosim.report.charts import Chart

_START = "import sys; sys.path[:] = sys.argv[1:]; from cosim.report.painter import serve; serve()"
_painter: "subprocess.Popen[bytes] | None" = None
_turn = threading.Lock()


@contextlib.contextmanager
def standing_by() -> Iterator[None]:
    """Inside `with`, `order` uses a second process, unless this one has matplotlib already."""
    global _painter
    if "matplotlib" in sys.modules:
        yield
        return
    _painter = painter = start_python(
        ["-P", "-c", _START, *sys.path],
        gives_way=True,  # The table comes first.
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


def order(title: str, subtitle: str, charts: Sequence["Chart"]) -> Callable[[], bytes]:
    """Have the second process begin `picture.as_png`. What this returns waits for the picture.

    What that process fails at is then tried here, where an error shows.
    """
    content, drawn = (title, subtitle, [chart.as_seen() for chart in charts]), list[bytes]()

    def ask(painter: "subprocess.Popen[bytes] | None", request: bytes) -> None:
        if painter and painter.stdin and painter.stdout:
            with _turn, contextlib.suppress(OSError, ValueError, EOFError, pickle.UnpicklingError):
                painter.stdin.write(request)
                painter.stdin.flush()
                drawn.append(pickle.load(painter.stdout))

    def collect() -> bytes:
        asking.join()
        if drawn:
            return drawn[0]
        from cosim.report import picture

        return picture.as_png(*content)

    # A request is more than a pipe holds, and the second process may not be listening yet.
    asking = threading.Thread(target=ask, args=(_painter, pickle.dumps(content)), daemon=True)
    asking.start()
    return collect


def serve() -> None:
    """Answer each request on stdin with its picture, until the parent hangs up."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    gc.disable()
    from matplotlib.artist import ArtistInspector

    # A third of matplotlib's import goes to listing properties in docstrings that nobody reads.
    ArtistInspector.get_setters = lambda _: []  # type: ignore[assignment, method-assign]
    ArtistInspector.get_aliases = lambda _: {}  # type: ignore[assignment, method-assign]
    from cosim.report import picture

    picture.as_png("The fonts", "load now too", [])
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    while True:
        pickle.dump(picture.as_png(*pickle.load(sys.stdin.buffer)), answers)
        answers.flush()
