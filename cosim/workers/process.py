"""A worker process as its parent sees it, under a watchdog."""

import contextlib
import os
import pickle
import shutil
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cosim.errors import SimulationError
from cosim.processes import death, start_python
from cosim.shortage import raise_if_reported, require_space
from cosim.workers.channel import LOG, READY, WAITING, encoded, open_shared, read_log, receive
from cosim.workers.cleanup import end_group

PATIENCE = 60.0
"""Seconds without progress after which a worker counts as hung."""
POLL = 0.1
LARGEST_LOG = 2**26
PULSE_BYTES = 32
"""A change in this many bytes at the start of the shared memory is progress."""

_START = (
    "import sys; folder, *sys.path[:] = sys.argv[1:]; del sys.argv[1:];"
    "from cosim.workers.worker import serve; serve(folder)"
)


class Inheritance(NamedTuple):
    """What a worker inherits when it starts."""

    path: tuple[str, ...]
    environment: dict[str, str]


class WorkerLostError(SimulationError):
    """The worker died or was ended. The message says how."""


@dataclass(slots=True)
class _Watch:
    """The wait for one answer. It counts polls, so that a suspended machine times nothing out."""

    memory: str
    timeout: float | None
    waited: float = 0.0
    pulse: bytes = b""

    def verdict(self) -> str | None:
        verdict = None
        if self.timeout is not None:
            if self.waited >= self.timeout:
                verdict = f"it hung or is slow: the timeout of {self.timeout:g} s ran out"
        elif (pulse := _start_of(Path(self.memory))) != self.pulse:
            self.pulse, self.waited = pulse, 0.0
        elif self.waited >= PATIENCE:
            verdict = f"it hung: no progress for {PATIENCE:g} s; if it is slow, set a `timeout`"
        self.waited += POLL
        return verdict


class Worker:
    """One subprocess, which owns `folder` and serves one caller at a time."""

    def __init__(
        self, folder: Path, inherited: Inheritance, announce: Callable[[int], None]
    ) -> None:
        """`announce` gets its process id now, and again when it has ended."""
        self.folder, self.inherited = folder, inherited
        self.ready = threading.Event()
        """Set once it has loaded its libraries, or died of that."""
        self.used = self._started = self._ended = False
        self.tasks, self.busy, self.growth = 0, 0.0, 0
        """How many tasks it has begun, about how long it has worked, and `Report.growth`."""
        self.verdict: str | None = None
        """Why it was ended, if it did not die by itself."""
        self._watch: _Watch | None = None
        self._announce, self._lock = announce, threading.RLock()
        with (folder / LOG).open("ab") as log:
            self._process = start_python(
                ["-u", "-P", "-c", _START, str(folder), *inherited.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=inherited.environment,
            )
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        announce(self._process.pid)
        threading.Thread(target=self._guard, daemon=True).start()

    @property
    def usable(self) -> bool:
        """Whether it still runs."""
        return not self._ended and self._process.poll() is None

    def call(self, request: tuple[Any, ...], memory: str = "", timeout: float | None = None) -> Any:
        """`ask`, and give the one `answer`, or raise it if it is an exception."""
        message = encoded(request)
        try:
            self.ask(message)
            answer = self.answer(memory, timeout)
        except BaseException:  # An answer that is still to come would reach the next call.
            self.kill("it was interrupted")
            raise
        if isinstance(answer, BaseException):
            raise answer
        return answer

    def ask(self, message: bytes) -> None:
        """Send the name of a method of `worker.Server`, and its arguments."""
        if not self.used:
            self.ready.wait()
            self.used = True
        try:
            self._requests.write(message)
            self._requests.flush()
        except (OSError, ValueError):
            pass  # It is dead, as `answer` will find.

    def answer(self, memory: str, timeout: float | None) -> Any:
        """The next answer, while the watchdog looks at the file `memory`.

        If the worker died of a full disk or memory, this raises `OSError` or `MemoryError`.
        """
        self._watch = _Watch(memory, timeout)
        try:
            data = b"" if self._ended else receive(self._answers)
        except (OSError, ValueError):
            data = b""
        finally:
            self._watch = None
        if data:
            return pickle.loads(data)
        self.kill()
        if not self._started:
            raise_if_reported(read_log(self.folder), self.folder)
        require_space(self.folder)
        raise WorkerLostError(self.verdict or death(self._process.wait()))

    def _guard(self) -> None:
        with contextlib.suppress(OSError, ValueError):  # a start-up script may print something
            self._started = any(line.endswith(READY) for line in self._answers)
        self.ready.set()
        while self.usable:
            time.sleep(POLL)
            if (watch := self._watch) and _start_of(self.folder / WAITING) != b"\1":
                self.busy += POLL
                with contextlib.suppress(OSError):
                    if (self.folder / LOG).stat().st_size > LARGEST_LOG:
                        os.truncate(self.folder / LOG, 0)
                if (verdict := watch.verdict()) and watch is self._watch:
                    self.kill(verdict)
        self.kill()

    def kill(self, verdict: str | None = None) -> None:
        """End it, and whatever its FMUs started."""
        with self._lock:
            if not self._ended:
                self._ended, self.verdict = True, verdict
                end_group(self._process.pid)
                self._announce(self._process.pid)
        self._process.wait()

    def close(self) -> None:
        """End it, and remove its folder."""
        self.kill()
        for pipe in (self._requests, self._answers):
            with contextlib.suppress(OSError):
                pipe.close()
        shutil.rmtree(self.folder, ignore_errors=True)


def _start_of(file: Path) -> bytes:
    with contextlib.suppress(OSError), open_shared(file) as opened:
        return opened.read(PULSE_BYTES)
    return b""
