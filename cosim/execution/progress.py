"""A progress bar on stderr, with the time left."""

import shutil
import sys
import time

from cosim.workers.pool import status

QUIET_SECONDS, REDRAW_SECONDS = 0.5, 0.1
LOG_SECONDS = 5.0
"""A log gets a line after this time, and then at ever longer intervals."""


def is_watched() -> bool:
    """Whether stderr is a terminal or a notebook, where a line can be drawn again."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """Counts runs. Work that is over at once shows nothing."""

    def __init__(self, total: int, reused: int, *, shown: bool) -> None:
        self.total, self.done, self.failed = total, reused, 0
        self.reused, self._shown = reused, shown
        self._live = is_watched()
        self._began = time.monotonic()
        self._due = QUIET_SECONDS if self._live else LOG_SECONDS
        self._width = 0

    def show(self) -> None:
        """Bring the bar up to date, if that is due."""
        elapsed = time.monotonic() - self._began
        if not self._shown or elapsed < self._due or self.done == self.total:
            return
        text = self._text(elapsed)
        if self._live:
            text = text[: shutil.get_terminal_size().columns - 1]
            self._write(f"\r{text:{self._width}}")
            self._due, self._width = elapsed + REDRAW_SECONDS, len(text)
        else:
            self._write(f"{text}\n")
            self._due = elapsed + min(elapsed, 60)

    def clear(self) -> None:
        """Remove the bar, so that something else can be printed."""
        if self._width:
            self._write(f"\r{'':{self._width}}\r")
            self._width = 0

    def _text(self, elapsed: float) -> str:
        filled = 24 * self.done // self.total
        text = f"[{'#' * filled:-<24}] {self.done:,}/{self.total:,} runs"
        if self.failed:
            text += f", {self.failed:,} failed"
        if fresh := self.done - self.reused:
            text += f", {_spoken(elapsed / fresh * (self.total - self.done))} left"
        return f"{text}; {why}" if (why := status()) else text

    @staticmethod
    def _write(text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)


def _spoken(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
