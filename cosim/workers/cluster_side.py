"""What runs inside dask's workers and its scheduler.

dask retries a task that crashes and cannot stop one that hangs, so a task only hands its tasks to
the same subprocesses that run them on a laptop.
"""

import socket
import tempfile
import threading
import time
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from distributed import SchedulerPlugin, WorkerPlugin, get_worker

from cosim.errors import InputError, SimulationError
from cosim.workers.code import ByName, installed
from cosim.workers.code.by_name import own_version
from cosim.workers.lease import Lease
from cosim.workers.pool import Pool, StoppedError
from cosim.workers.task import Task
from cosim.workers.transfer import Received

COMPILING_SECONDS = 3600


class PoolPlugin(WorkerPlugin):
    """One client's files and subprocesses on a worker.

    The scheduler keeps a plug-in and gives it to each worker that joins, whereas scattered data
    would be lost with the workers that hold it.
    """

    def __init__(self, name: str, contents: Mapping[str, bytes], needs: Collection[ByName]):
        self.name, self.contents, self.needs = name, contents, needs
        self.version = own_version()

    def setup(self, worker: Any) -> None:
        """Make a folder for everything, the unzipped FMUs included."""
        folder = Path(tempfile.mkdtemp(prefix="cosim-"))
        self.pool = Pool(folder, {"COSIM_CACHE": str(folder / "cache")})
        self.received = Received(folder, self.contents)
        self.lock = threading.Lock()
        self.prepared: set[tuple[Any, ...]] = set()
        self.checked = False

    def teardown(self, worker: Any) -> None:
        """End the subprocesses, and remove the folder."""
        self.pool.close()

    def unpack(self, packed: bytes, lease: Lease) -> list[Task]:
        """Tasks that are ready to run here. Raises `ValueError` if they cannot."""
        with self.lock:
            if not self.checked:
                self._check_versions()
                self.checked = True
            tasks = self.received.unpack(packed)
            for call in {call for task in tasks for call in task.preparations()} - self.prepared:
                lease.call(*call, timeout=COMPILING_SECONDS)
                self.prepared.add(call)
        return tasks

    def _check_versions(self) -> None:
        if own_version() != self.version:
            raise ValueError(
                f"it has cosim {own_version()}, and this machine {self.version}; "
                "install the same on both, and restart the workers"
            )
        for code in self.needs:
            if installed(code.module, code.name) != code:
                raise ValueError(
                    f"its {code.package} differs from this machine's; install "
                    f"the same on both, or name the file as in file.py:{code.name}"
                )


def run_chunk(name: str, packed: bytes) -> tuple[list[Any], float] | None:
    """The task: some tasks' runs and the seconds that they took, unless the pool closes."""
    plugin = get_worker().plugins.get(name)
    if not isinstance(plugin, PoolPlugin):
        return None
    try:
        with Lease(plugin.pool) as lease:
            tasks = plugin.unpack(packed, lease)
            began = time.monotonic()
            return list(lease.run(tasks)), time.monotonic() - began
    except (ValueError, InputError, OSError, SimulationError, StoppedError) as error:
        if plugin.pool.closed:
            return None
        raise InputError(f"the cluster's worker on {socket.gethostname()}: {error}") from None


class CleanupPlugin(SchedulerPlugin):
    """Takes a `PoolPlugin` off all workers when its client leaves, even if that was killed."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self.client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        """Called by the scheduler."""
        if client == self.client:
            scheduler.remove_plugin(self.name)
            if self.name in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)
