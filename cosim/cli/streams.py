"""Standard output and error that never stop a command, whatever becomes of their reader."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

READER_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EBADF, errno.EINVAL)  # EINVAL: on Windows

_lost: list[OSError] = []
"""Why output that somebody wanted was not written, as when it goes to a file on a full disk."""


class _Unfailing(io.FileIO):
    """After its first failure, it writes to nowhere."""

    def write(self, content: Any, /) -> int:
        try:
            return super().write(content)
        except OSError as error:
            if error.errno not in READER_GONE and self.fileno() == 1:
                _lost.append(OSError(error.errno, error.strerror, "standard output"))
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self.fileno())
            return len(content)


def protect() -> None:
    """Let the command finish its files and give its own status, also after `| head -1`."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # closed by the caller
            stream = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115 (it stays open)
        elif stream is getattr(sys, f"__{name}__") and not stream.isatty():
            stream.flush()
            raw = _Unfailing(stream.fileno(), "w", closefd=False)
            # "replace", since a pipe on Windows cannot take CO₂.
            stream = io.TextIOWrapper(
                io.BufferedWriter(raw), stream.encoding, "replace", line_buffering=True
            )
        elif isinstance(stream, io.TextIOWrapper) and stream.errors == "strict":
            stream.reconfigure(errors="replace")  # a terminal, as Windows's NUL claims to be too
        setattr(sys, name, stream)


@contextmanager
def delivered() -> Iterator[None]:
    """Once the command is done, raise what kept its output from being written."""
    try:
        yield
    finally:
        sys.stdout.flush()
        if _lost:
            raise _lost.pop()
