"""Keeps workers between runs, and leaves none behind. Light enough to start one early."""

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
from cosim.workers import cleanup
from cosim.workers.process import Surroundings, Worker

_DEFAULTS = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "PYTHONHASHSEED": "0",  # so that every worker goes through a set in the same order
    "PYTHONIOENCODING": "utf-8:replace",
}
_NOT_INHERITED = "PYTEST_CURRENT_TEST"
"""It changes with each test, and would cost each a new worker."""
MOST_SPARE = 2
"""Idle workers with other surroundings that stay, for FMUs that take turns."""


class StoppedError(Exception):
    """The work was called off by another thread."""


def on_top_of(present: Mapping[str, str], needed: Mapping[str, str]) -> dict[str, str]:
    """The `needed` variables. Their library folders come before the `present` ones."""
    merged = dict(needed)
    if LIBRARY_PATH in needed and present.get(LIBRARY_PATH):
        merged[LIBRARY_PATH] += os.pathsep + present[LIBRARY_PATH]
    return merged


class Crew:
    """Workers that share a folder. Both go with `close`, or when this process dies."""

    def __init__(self, folder: Path, environment: Mapping[str, str] | None = None) -> None:
        self.folder, self._environment = folder, environment or {}
        self._all: set[Worker] = set()
        self._idle: list[Worker] = []
        self._lock = threading.Lock()
        self.closed = False
        self._janitor = subprocess.Popen(
            [sys.executable, "-I", "-S", cleanup.__file__, str(folder)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def surroundings(self, needed: Mapping[str, str]) -> Surroundings:
        """What a worker that started now would inherit, with some `needed` variables."""
        path = tuple(os.path.abspath(entry) for entry in sys.path)  # noqa: PTH100 (much faster)
        cache = {"COSIM_CACHE": str(cache_folder())}
        environment = {**_DEFAULTS, **os.environ, **cache, **self._environment}
        environment |= on_top_of(environment, needed)
        environment.pop(_NOT_INHERITED, None)
        return Surroundings(path, environment)

    def hire(self, inherited: Surroundings) -> Worker:
        """The readiest idle worker with these surroundings, or else a new one."""
        with self._lock:
            if fitting := [one for one in self._idle if one.inherited == inherited and one.usable]:
                self._idle.remove(worker := max(fitting, key=lambda one: one.ready.is_set()))
                return worker
            spare = self._idle.pop(0) if len(self._idle) > MOST_SPARE else None
        if spare:
            self.dismiss(spare)
        return self.recruit(inherited)

    def recruit(self, inherited: Surroundings) -> Worker:
        """A new worker."""
        with self._lock:
            if self.closed:
                raise StoppedError
            self.folder.mkdir(mode=0o700, exist_ok=True)  # a notebook outlives its old files
            worker = Worker(Path(tempfile.mkdtemp(dir=self.folder)), inherited, self._report)
            self._all.add(worker)
        return worker

    def release(self, worker: Worker) -> None:
        """Keep a healthy worker for the next caller."""
        with self._lock:
            self._idle.append(worker)

    def dismiss(self, worker: Worker) -> None:
        """End a worker."""
        worker.close()
        with self._lock:
            self._all.discard(worker)

    def close(self) -> None:
        """End all workers, and remove the folder."""
        with self._lock:
            self.closed = True
            workers = list(self._all)
        for worker in workers:
            worker.close()
        shutil.rmtree(self.folder, ignore_errors=True)
        with self._janitor:
            self._janitor.kill()

    def _report(self, process: int) -> None:
        assert self._janitor.stdin
        with contextlib.suppress(OSError, ValueError):
            self._janitor.stdin.write(b"%d\n" % process)


_crews: dict[int, Crew] = {}
"""By process, since a forked child must not talk to its parent's workers."""
_FIRST_PROCESS = os.getpid()
_lock = threading.Lock()


def own_crew() -> Crew:
    """The crew that serves this process until it ends."""
    with _lock:
        if (process := os.getpid()) not in _crews:
            forked = process != _FIRST_PROCESS
            folder = Path(tempfile.mkdtemp(prefix="cosim-")) if forked else scratch_folder()
            _crews[process] = Crew(folder)
            atexit.register(_close_own)
        return _crews[process]


def _close_own() -> None:
    if crew := _crews.get(os.getpid()):
        crew.close()


def start_early() -> None:
    """Have a worker load its libraries while this process loads its own."""
    if os.getpid() not in _crews:
        crew = own_crew()
        crew.release(crew.hire(crew.surroundings({})))
