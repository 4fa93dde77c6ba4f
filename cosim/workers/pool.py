"""Keeps workers between tasks, and leaves none behind. Light enough to start one early."""

import atexit
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path

from cosim.files import LIBRARY_PATH, cache_folder, scratch_folder
from cosim.processes import start_python
from cosim.workers import cleanup
from cosim.workers.channel import STATUS
from cosim.workers.process import Inheritance, Worker, WorkerLostError

_DEFAULTS = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "PYTHONHASHSEED": "0",  # so that every worker goes through a set in the same order
    "PYTHONIOENCODING": "utf-8:replace",
}
_NOT_INHERITED = "PYTEST_CURRENT_TEST"
"""It changes with each test, and would cost each a new worker."""
MOST_SPARE = 2
"""Idle workers with other surroundings that stay, for FMUs that take turns."""
RECYCLE_TASKS, RECYCLE_SECONDS = 200, 10.0
"""FMUs leak, so a worker retires after this many tasks, once its start has paid off."""
WORN_TASKS, RECYCLE_BYTES = 20, 2**28
"""After this many tasks it is worn. It then also retires when it has grown by this much."""


class StoppedError(Exception):
    """The work was called off by another thread."""


def on_top_of(present: Mapping[str, str], needed: Mapping[str, str]) -> dict[str, str]:
    """The `needed` variables. Their library folders come before the `present` ones."""
    merged = dict(needed)
    if LIBRARY_PATH in needed and present.get(LIBRARY_PATH):
        merged[LIBRARY_PATH] += os.pathsep + present[LIBRARY_PATH]
    return merged


def is_spent(worker: Worker) -> bool:
    """Whether a worker should get no more work. One that died as it started gets it, to say why."""
    old = worker.tasks >= RECYCLE_TASKS and worker.busy > RECYCLE_SECONDS
    bloated = worker.tasks > WORN_TASKS and worker.growth > RECYCLE_BYTES
    return old or bloated or (worker.used and not worker.usable)


class Pool:
    """Any number of workers, and their folder. Both go with `close`, or when this process dies."""

    def __init__(self, folder: Path, environment: Mapping[str, str] | None = None) -> None:
        self.folder, self._environment = folder, environment or {}
        self.closed = False
        self._all: set[Worker] = set()
        self._idle: list[Worker] = []
        self._lock = threading.RLock()  # the garbage collector may discard a worker at any time
        self._cleanup = start_python(
            ["-I", "-S", cleanup.__file__, str(folder)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        assert self._cleanup.stdin
        self.lifeline = self._cleanup.stdin
        """When this pipe closes, `cleanup` sets to work."""

    def acquire(self, needed: Mapping[str, str], *, fresh: bool = False) -> Worker:
        """A worker that is as one started now would be, with some `needed` variables."""
        inherited = self._inheritance(needed)
        while not fresh and (worker := self._take_idle(inherited)):
            with contextlib.suppress(WorkerLostError):
                if not (worker.used and worker.call(("is_outdated",))):
                    return worker
            self.discard(worker)
        with self._lock:
            if self.closed:
                raise StoppedError
            self.folder.mkdir(mode=0o700, exist_ok=True)  # a notebook outlives its old files
            worker = Worker(Path(tempfile.mkdtemp(dir=self.folder)), inherited, self._announce)
            self._all.add(worker)
        return worker

    def release(self, worker: Worker) -> None:
        """Keep a worker for the next caller, unless it is spent."""
        if is_spent(worker):
            self.discard(worker)
        else:
            with self._lock:
                self._idle.append(worker)

    def discard(self, worker: Worker) -> None:
        """End a worker."""
        worker.close()
        with self._lock:
            self._all.discard(worker)

    def status(self) -> str:
        """What one of its workers has announced, if any has."""
        for file in self.folder.glob(f"*/{STATUS}"):
            with contextlib.suppress(OSError):
                return file.read_text("utf-8", "replace")
        return ""

    def close(self) -> None:
        """End all workers, and remove the folder."""
        with self._lock:
            self.closed = True
            workers = list(self._all)
        for worker in workers:
            worker.close()
        shutil.rmtree(self.folder, ignore_errors=True)
        if self.folder.exists():
            return  # Windows keeps a file that this process has mapped; `cleanup` removes it later.
        with self._cleanup:
            self._cleanup.kill()

    def _inheritance(self, needed: Mapping[str, str]) -> Inheritance:
        path = tuple(map(_absolute, sys.path))
        cache = {"COSIM_CACHE": str(cache_folder())}
        environment = {**_DEFAULTS, **os.environ, **cache, **self._environment}
        environment |= on_top_of(environment, needed)
        environment.pop(_NOT_INHERITED, None)
        return Inheritance(path, environment)

    def _take_idle(self, inherited: Inheritance) -> Worker | None:
        """The readiest that fits. If none does, this makes room for a new one."""
        with self._lock:
            if fitting := [one for one in self._idle if one.inherited == inherited and one.usable]:
                self._idle.remove(worker := max(fitting, key=lambda one: one.ready.is_set()))
                return worker
            spare = self._idle.pop(0) if len(self._idle) > MOST_SPARE else None
        if spare:
            self.discard(spare)
        return None

    def _announce(self, process: int) -> None:
        with contextlib.suppress(OSError, ValueError):
            self.lifeline.write(b"%d\n" % process)


def _absolute(entry: str) -> str:
    """An entry of the module path. One that names nothing, as an editable install's, stays."""
    return os.path.abspath(entry) if os.path.lexists(entry or ".") else entry  # noqa: PTH100 (fast)


_pools: dict[int, Pool] = {}
"""By process, since a forked child must not talk to its parent's workers."""
_lock = threading.Lock()


def own_pool() -> Pool:
    """The pool that serves this process until it ends."""
    with _lock:
        if (process := os.getpid()) not in _pools:
            _pools[process] = Pool(scratch_folder())
            atexit.register(_close_own)
        return _pools[process]


def status() -> str:
    """Why a task of this process takes long, if it has said so."""
    return pool.status() if (pool := _pools.get(os.getpid())) else ""


def start_early() -> None:
    """Have a worker load its libraries while this process loads its own."""
    if os.getpid() not in _pools:
        pool = own_pool()
        pool.release(pool.acquire({}))


def _close_own() -> None:
    if pool := _pools.get(os.getpid()):
        pool.close()


def _after_fork() -> None:
    global _lock
    _lock = threading.Lock()
    for pool in _pools.values():
        pool.lifeline.close()  # or the parent's workers would stay for as long as this child


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
