"""A worker process as its parent sees it, under a watchdog. Light enough to start one early."""

import atexit
import contextlib
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from cosim.files import cache_folder, scratch_folder

LOG, WORK = "log", "work"
PATIENCE = 60.0
"""Seconds without progress after which a run counts as hung."""
POLL = 0.1
KEPT_LOG, LARGEST_LOG = 2**20, 2**26
PULSE_BYTES = 32
"""The start of a run's memory, which holds its running block and its clock."""

_START = (
    "import pathlib, sys; folder, *sys.path[:] = sys.argv[1:]; del sys.argv[1:];"
    "from cosim.isolation.worker import serve; serve(pathlib.Path(folder))"
)
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

Surroundings = tuple[tuple[str, ...], dict[str, str]]
"""The module path and the environment of a worker."""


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


def surroundings(environment: Mapping[str, str]) -> Surroundings:
    """What a worker that started now would inherit."""
    path = tuple(os.path.abspath(entry) for entry in sys.path)  # noqa: PTH100 (ten times as fast)
    return path, {**_ONE_THREAD, **os.environ, "COSIM_CACHE": str(cache_folder()), **environment}


@dataclass
class _Watch:
    file: Path | None
    timeout: float | None
    began: float
    moved: float
    pulse: bytes = b""

    def verdict(self) -> str | None:
        now = time.monotonic()
        if self.timeout is not None:
            late = now - self.began > self.timeout
            return (
                f"it hung or is slow: the timeout of {self.timeout:g} s ran out" if late else None
            )
        with contextlib.suppress(OSError), (self.file or Path()).open("rb") as file:
            if (pulse := file.read(PULSE_BYTES)) != self.pulse:
                self.pulse, self.moved = pulse, now
        if now - self.moved > PATIENCE:
            return f"it hung: no progress for {PATIENCE:g} s; if it is only slow, set a `timeout`"
        return None


class Worker:
    """One subprocess with a private folder. It serves one caller at a time."""

    alive: set["Worker"] = set()

    def __init__(self, inherited: Surroundings) -> None:
        self.inherited = inherited
        self.folder = Path(tempfile.mkdtemp(dir=scratch_folder()))
        self.runs, self.born = 0, time.monotonic()
        self.verdict: str | None = None
        """Why the watchdog ended it, if it did."""
        self._watch: _Watch | None = None
        with (self.folder / LOG).open("ab") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-P", "-c", _START, str(self.folder), *inherited[0]],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=inherited[1],
                start_new_session=True,  # Ctrl-C reaches the parent alone, which then cleans up
            )
        Worker.alive.add(self)
        threading.Thread(target=self._guard, daemon=True).start()

    @property
    def usable(self) -> bool:
        """Whether it still runs."""
        return self._process.poll() is None

    def call(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        watched: Path | None = None,
        timeout: float | None = None,
    ) -> Any:
        """Call a function in the worker. Changes at the start of `watched` count as progress."""
        assert self._process.stdin and self._process.stdout
        self._watch = _Watch(watched, timeout, time.monotonic(), time.monotonic())
        try:
            send(self._process.stdin, (function, arguments))
            data = receive(self._process.stdout)
        except OSError:
            data = b""
        except BaseException:
            self.kill()  # its answer would reach the next caller
            raise
        finally:
            self._watch = None
        if not data:
            self.kill()
            raise WorkerLostError(self.verdict or _death(self._process.wait()))
        if isinstance(answer := pickle.loads(data), ValueError):
            raise answer
        return answer

    def take_log(self) -> str:
        """The end of what it has printed since the last call of this."""
        path = self.folder / LOG
        if not (size := path.stat().st_size):
            return ""
        with path.open("r+b") as file:
            file.seek(max(size - KEPT_LOG, 0))
            text = file.read().decode(errors="replace")
            file.truncate(0)
        return text

    def _guard(self) -> None:
        while self.usable:
            time.sleep(POLL)
            if watch := self._watch:
                with contextlib.suppress(OSError):
                    if (self.folder / LOG).stat().st_size > LARGEST_LOG:
                        os.truncate(self.folder / LOG, 0)
                if (verdict := watch.verdict()) and watch is self._watch:
                    self.verdict = verdict
                    break
        self.kill()

    def kill(self) -> None:
        """End it, and whatever its FMUs started."""
        if self in Worker.alive:
            Worker.alive.discard(self)
            with contextlib.suppress(OSError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)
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
    return f"it crashed with {signal.Signals(-status).name} ({signal.strsignal(-status)})"


_idle: list[Worker] = []
_lock = threading.Lock()


def hire(inherited: Surroundings) -> Worker:
    """An idle worker with these surroundings, or else a new one."""
    while True:
        with _lock:
            worker = _idle.pop(0) if _idle else None
        if worker is None:
            return Worker(inherited)
        if worker.usable and worker.inherited == inherited:
            return worker
        worker.close()


def release(worker: Worker) -> None:
    """Keep a healthy worker for the next caller."""
    with _lock:
        _idle.append(worker)


def start_early() -> None:
    """Have a worker load its libraries while this process loads its own."""
    release(hire(surroundings({})))


@atexit.register
def _end_all() -> None:
    for worker in list(Worker.alive):
        worker.kill()
        shutil.rmtree(worker.folder, ignore_errors=True)


if sys.platform != "win32":  # a forked child must not talk to its parent's workers
    os.register_at_fork(after_in_child=_idle.clear)
    os.register_at_fork(after_in_child=Worker.alive.clear)
