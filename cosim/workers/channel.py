"""What a worker and its parent share: two pipes, and a few files in the worker's folder."""

import contextlib
import io
import os
import pickle
import sys
from pathlib import Path
from typing import IO, Literal, cast

if sys.platform == "win32":
    from cosim.files.windows import open_removable as _opener
    from cosim.files.windows import unlink as _unlink
else:
    _opener, _unlink = None, os.unlink

READY = b"cosim is ready\n"
LOG, WORK, WAITING, STATUS = "log", "work", "waiting", "status"
KEPT_LOG, LOG_LINES = 2**20, 10


def encoded(message: object) -> bytes:
    """A message as it goes through a pipe."""
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(8) + data


def receive(pipe: IO[bytes]) -> bytes:
    """One pickled message; nothing if the other side is gone."""
    size = int.from_bytes(pipe.read(8))
    data = pipe.read(size)
    return data if len(data) == size else b""


def read_log(folder: Path) -> str:
    """The end of what a worker has printed since its log was last cleared."""
    with contextlib.suppress(FileNotFoundError), (folder / LOG).open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - KEPT_LOG, 0))
        return file.read().decode(errors="replace").replace(os.linesep, "\n")
    return ""


def log_lines(log: str) -> list[str]:
    """The end of a log, as an error message ends."""
    last = log.strip().splitlines()[-LOG_LINES:]
    return ["  last log lines:", *(f"    {line[:300]}" for line in last)] if last else []


def open_shared(file: str | Path, mode: Literal["rb", "r+b", "w+b"] = "rb") -> io.BufferedIOBase:
    """Open a file that the other side may `remove` meanwhile."""
    return cast(io.BufferedIOBase, open(file, mode, opener=_opener))


def remove(file: str) -> None:
    """Remove a shared file. Whoever has mapped it keeps what it held."""
    with contextlib.suppress(OSError):
        _unlink(file)
