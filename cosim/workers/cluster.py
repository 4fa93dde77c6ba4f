"""Runs tasks on a dask.distributed cluster."""

import contextlib
import logging
import queue
import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from cosim import __version__
from cosim.errors import InputError, Problems, SimulationError, require_extra
from cosim.workers.queue import LARGEST_CHUNK, TaskQueue
from cosim.workers.task import HEARTBEAT, Arrivals, Report, T, Task
from cosim.workers.transfer import Transfer

CONNECT_SECONDS = 10.0
CHUNK_SECONDS = 1.0
MOST_TRIES = 3
"""Each of which dask itself repeats on other workers."""


def run_on_cluster(tasks: Sequence[T], address: str, most: int | None) -> Arrivals[T]:
    """Run tasks, `most` at once or as many as the cluster has threads. Closing this ends them."""
    with contextlib.closing(Cluster(address)) as cluster:
        yield from cluster.run(tasks, most)


class Cluster:
    """A connection, and the subprocesses behind it. They stay from one `run` to the next."""

    def __init__(self, address: str) -> None:
        require_extra("cluster", "distributed", "--cluster")
        self._address, self._transfer = address, Transfer()
        self._open = contextlib.ExitStack()
        self._dispatch: _Dispatch | None = None

    def run(self, tasks: Sequence[T], most: int | None) -> Arrivals[T]:
        """Run tasks, `most` at once. If they are not waited for, `close` ends them."""
        known = len(self._transfer)
        for start in range(0, len(tasks), LARGEST_CHUNK):
            self._transfer.pack(tasks[start : start + LARGEST_CHUNK])
        try:
            if len(self._transfer) > known:  # the workers get all files as they start
                self.close()
            self._dispatch = self._dispatch or self._start()
            yield from self._dispatch.run(tasks, most)
        except (OSError, CancelledError):
            raise SimulationError(
                f"--cluster {self._address}: the scheduler was lost; start it, and run again"
            ) from None

    def close(self) -> None:
        """End the subprocesses, and disconnect."""
        self._dispatch = None
        self._open.close()

    def _start(self) -> "_Dispatch":
        from cosim.workers.cluster_side import CleanupPlugin, PoolPlugin

        transfer, name = self._transfer, f"cosim-{uuid.uuid4().hex}"
        client = self._open.enter_context(_connected(self._address))

        @self._open.callback
        def unregister() -> None:
            if client.status == "running":
                with contextlib.suppress(OSError, ValueError):  # or the scheduler does it, later
                    client.unregister_worker_plugin(name)

        _check_versions(client, self._address)
        client.register_plugin(CleanupPlugin(name, client.id))
        client.register_plugin(PoolPlugin(name, transfer.contents, transfer.installed))
        return _Dispatch(client, name, transfer)


@contextlib.contextmanager
def _connected(address: str) -> Iterator[Any]:
    from distributed import Client

    # What matters of dask's tracebacks is said here, in plain words.
    levels = {
        log: log.level for log in map(logging.getLogger, ("distributed", "distributed.client"))
    }
    for log in levels:
        log.setLevel(logging.CRITICAL)
    try:
        try:
            if not (isinstance(address, str) and address.strip()):
                raise ValueError("this is no address")
            client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise InputError(
                f"--cluster {address}: no dask scheduler answers ({error}); give the address "
                "that `dask scheduler` prints, such as tcp://HOST:8786"
            ) from None
        with client:
            yield client
    finally:
        for log, level in levels.items():
            log.setLevel(level)


def _check_versions(client: Any, address: str) -> None:
    """Before anything is pickled: another Python or cosim could not even read it."""
    found = client.get_versions(packages=["cosim"])
    machines = {"the scheduler": found["scheduler"]}
    machines |= {f"the worker {worker}": versions for worker, versions in found["workers"].items()}
    problems, ours = Problems(), _versions(found["client"]) | {"cosim": __version__}
    for machine, versions in machines.items():
        for package, version in _versions(versions).items():
            if version != ours[package]:
                problems.add(
                    f"--cluster {address}",
                    f"{machine} has {f'{package} {version}' if version else f'no {package}'}, and "
                    f"this machine has {ours[package]}; install the same on both",
                )
    problems.raise_any()


def _versions(found: dict[str, Any]) -> dict[str, str | None]:
    packages = found["packages"]
    return {"Python": ".".join(packages["python"].split(".")[:2]), "cosim": packages.get("cosim")}


@dataclass
class _Dispatch:
    """Keeps each of the cluster's threads busy, with one more chunk waiting behind it."""

    client: Any
    name: str
    transfer: Transfer

    def __post_init__(self) -> None:
        self.done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.sent: dict[Any, tuple[list[Task], int]] = {}
        self.threads, self.counted_at = -1, -CHUNK_SECONDS

    def run(self, tasks: Sequence[Task], most: int | None) -> Arrivals[Any]:
        waiting = TaskQueue(tasks, CHUNK_SECONDS)
        while waiting or self.sent:
            self._count_threads()
            threads = max(self.threads, 1)
            while waiting and len(self.sent) < min(most or 2 * threads, 2 * threads):
                self._send(waiting.take(threads), tries=1)
            try:
                future = self.done.get(timeout=HEARTBEAT)
            except queue.Empty:
                yield []
            else:
                yield self._collect(future, waiting)

    def _count_threads(self) -> None:
        if self.client.status != "running":
            raise ConnectionError("the connection closed")
        if time.monotonic() - self.counted_at > CHUNK_SECONDS:
            before, self.threads = self.threads, sum(self.client.nthreads().values())
            self.counted_at = time.monotonic()
            if before and not self.threads:
                print("\rThe cluster has no workers; waiting for one to join.", file=sys.stderr)

    def _send(self, chunk: list[Task], tries: int) -> None:
        from cosim.workers.cluster_side import run_chunk

        packed = self.transfer.pack(chunk)
        future = self.client.submit(run_chunk, self.name, packed, pure=False)
        self.sent[future] = chunk, tries
        future.add_done_callback(self.done.put)

    def _collect(self, future: Any, waiting: TaskQueue[Task]) -> list[tuple[Task, Any]]:
        """A chunk counts when its result is here, and only then: none is lost or doubled."""
        from distributed import KilledWorker

        chunk, tries = self.sent.pop(future)
        try:
            answer = future.result()
        except KilledWorker:
            answer = None
        future.release()
        if answer is not None:
            runs, seconds = answer
            waiting.took(chunk, seconds)
            return list(zip(chunk, runs, strict=True))
        if tries == MOST_TRIES:
            error = "every worker of the cluster that took this run died; see their logs"
            return [(task, task.conclude(Report(failure=error), None)) for task in chunk]
        for task in chunk:  # one by one, since a single task may be to blame
            self._send([task], tries + 1)
        return []
