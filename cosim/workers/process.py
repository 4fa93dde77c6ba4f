"""A worker process as its parent sees it, under a watchdog."""

import contextlib
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from cosim.shortage import raise_if_reported, require_space
from cosim.workers.cleanup import end_group

LOG, WORK = "log", "work"
READY = b"cosim is ready\n"
PATIENCE = 60.0
"""Seconds without progress after which a run counts as hung."""
POLL = 0.1
KEPT_LOG, LARGEST_LOG = 2**20, 2**26
PULSE_BYTES = 32
"""The start of a run's memory, which holds its running block and its clock."""

_START = (
    "import sys; folder, *sys.path[:] = sys.argv[1:]; del sys.argv[1:];"
    "from cosim.workers.worker import serve; serve(folder)"
)


class Surroundings(NamedTuple):
    """What a worker inherits when it starts."""

    path: tuple[str, ...]
    environment: dict[str, str]


class WorkerLostError(Exception):
    """The worker died, or the watchdog ended it. The message says which."""


def send(pipe: IO[bytes], message: object) -> None:
    """Write one message."""
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    pipe.write(len(data).to_bytes(8))
    pipe.write(data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    """Read one pickled message; nothing if the other side is gone."""
    size = int.from_bytes(pipe.read(8))
    data = pipe.read(size)
    return data if len(data) == size else b""


def take_log(folder: Path) -> str:
    """The end of what a worker has printed since the last call of this."""
    text = _log(folder)
    with contextlib.suppress(FileNotFoundError):
        os.truncate(folder / LOG, 0)
    return text


def _log(folder: Path) -> str:
    with contextlib.suppress(FileNotFoundError), (folder / LOG).open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - KEPT_LOG, 0))
        return file.read().decode(errors="replace")
    return ""


@dataclass
class _Watch:
    """The wait for one answer. It counts polls, so that a suspended machine times nothing out."""

    file: str | None
    timeout: float | None
    waited: float = 0.0
    pulse: bytes = b""

    def verdict(self) -> str | None:
        verdict = None
        if self.timeout is not None:
            if self.waited >= self.timeout:
                verdict = f"it hung or is slow: the timeout of {self.timeout:g} s ran out"
        elif (pulse := self._pulse()) != self.pulse:
            self.pulse, self.waited = pulse, 0.0
        elif self.waited >= PATIENCE:
            verdict = f"it hung: no progress for {PATIENCE:g} s; if it is slow, set a `timeout`"
        self.waited += POLL
        return verdict

    def _pulse(self) -> bytes:
        with contextlib.suppress(OSError), Path(self.file or "").open("rb") as file:
            return file.read(PULSE_BYTES)
        return b""


class Worker:
    """One subprocess, which owns `folder` and serves one caller at a time."""

    def __init__(
        self, folder: Path, inherited: Surroundings, report: Callable[[int], None]
    ) -> None:
        """`report` gets its process id now, and again when it has ended."""
        self.folder, self.inherited = folder, inherited
        self.ready = threading.Event()
        """Set once it has loaded its libraries, or died of that."""
        self.used = self._started = False
        self.runs, self.busy = 0, 0.0
        """How many runs it has begun, and about how many seconds it has worked."""
        self.growth = 0
        """As its last run reported it."""
        self.verdict: str | None = None
        """Why the watchdog ended it, if it did."""
        self._watch: _Watch | None = None
        self._report: Callable[[int], None] | None = report
        self._lock = threading.Lock()
        with (folder / LOG).open("ab") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-P", "-c", _START, str(folder), *inherited.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=inherited.environment,
                start_new_session=True,  # Ctrl-C reaches the parent alone, which then cleans up
            )
        report(self._process.pid)
        threading.Thread(target=self._guard, daemon=True).start()

    @property
    def usable(self) -> bool:
        """Whether it still runs."""
        return self._report is not None and self._process.poll() is None

    def ask(self, function: Callable[..., Iterator[Any]], *arguments: Any) -> None:
        """Start a generator in the worker. Take each item with `answer`, or else `kill` it."""
        assert self._process.stdin
        self.ready.wait()
        self.used = True
        try:
            send(self._process.stdin, (function, arguments))
        except OSError:
            pass  # It is dead, as `answer` will find.
        except ValueError:  # So it is if the pipe is closed; else an argument refuses to travel.
            if not self._process.stdin.closed:
                raise

    def answer(self, watched: str | None = None, timeout: float | None = None) -> Any:
        """The next item. Changes at the start of the file `watched` count as progress.

        If the machine's disk or memory has run out, this raises `OSError` or `MemoryError`.
        """
        assert self._process.stdout
        self._watch = _Watch(watched, timeout)
        try:
            data = receive(self._process.stdout)
        except (OSError, ValueError):
            data = b""
        finally:
            self._watch = None
        if not data:
            self.kill()
            if not self._started:
                raise_if_reported(_log(self.folder), self.folder)
            require_space(self.folder)
            raise WorkerLostError(self.verdict or _death(self._process.wait()))
        answer = pickle.loads(data)
        if isinstance(answer, OSError | MemoryError):
            raise answer
        return answer

    def _guard(self) -> None:
        assert self._process.stdout
        with contextlib.suppress(OSError, ValueError):  # a start-up script may print something
            self._started = any(line.endswith(READY) for line in self._process.stdout)
        self.ready.set()
        while self.usable:
            time.sleep(POLL)
            if watch := self._watch:
                self.busy += POLL
                with contextlib.suppress(OSError):
                    if (self.folder / LOG).stat().st_size > LARGEST_LOG:
                        os.truncate(self.folder / LOG, 0)
                if (verdict := watch.verdict()) and watch is self._watch:
                    self.verdict = verdict
                    break
        self.kill()

    def kill(self) -> None:
        """End it, and whatever its FMUs started."""
        with self._lock:
            report, self._report = self._report, None
            if report:
                end_group(self._process.pid)
                report(self._process.pid)
        self._process.wait()

    def close(self) -> None:
        """End it, and remove its folder."""
        self.kill()
        for pipe in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                assert pipe
                pipe.close()
        shutil.rmtree(self.folder, ignore_errors=True)


def _death(status: int) -> str:
    if status >= 0:
        return f"it ended the process with exit({status})"
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    if name == "SIGKILL":
        return "it was killed (SIGKILL), as happens when the machine runs out of memory"
    return f"it crashed with {name} ({signal.strsignal(-status)})"
