"""An object that lives in a worker."""

import mmap
import os
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Self

from cosim.workers.channel import open_shared, read_log, remove
from cosim.workers.pool import Pool, own_pool
from cosim.workers.process import Worker, WorkerLostError


class Remote:
    """A worker of the pool, kept for one object until `close`.

    The watchdog runs only during a call. After a crash, a hang or Ctrl-C the worker is gone, and
    each call raises `WorkerLostError`. What the object itself raises is raised here.
    """

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        self._pool, self._parent = own_pool(), os.getpid()
        self._worker = worker = self._pool.acquire(environment or {})
        self._file = f"{worker.folder}/{worker.tasks}"
        worker.tasks += 1
        self._when_dropped = weakref.finalize(self, _discard, self._pool, worker, self._parent)
        self._left: tuple[mmap.mmap | None, str] | None = None
        """The memory and the log, once it is closed."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def create(
        self, factory: Callable[..., Any], *arguments: Any, timeout: float | None = None
    ) -> None:
        """Make the object, in an empty working folder. It may use `worker.shared_memory`."""
        self._ask(("hold", self._file, factory, arguments), timeout)

    def call(self, method: str, *arguments: Any, timeout: float | None = None) -> Any:
        """What a method gives. Without a `timeout`, the shared memory has to show progress."""
        return self._ask(("method", method, arguments), timeout)

    def memory(self) -> mmap.mmap | None:
        """The object's latest shared memory, which outlasts the worker; None if it has none."""
        if self._left:
            return self._left[0]
        with suppress(FileNotFoundError, ValueError), open_shared(self._file, "r+b") as file:
            return mmap.mmap(file.fileno(), 0)
        return None

    def log(self) -> str:
        """The end of what was printed since `create`."""
        return self._left[1] if self._left else read_log(self._worker.folder)

    def close(self) -> None:
        """Close the object, if it can be closed, and give the worker back."""
        if self._left or os.getpid() != self._parent:
            return
        try:
            if self._worker.usable:
                self._worker.growth = self._ask(("release",), None)
        except BaseException:
            self._worker.kill()
            raise
        finally:
            self._left = self.memory(), self.log()
            remove(self._file)
            self._when_dropped.detach()
            self._pool.release(self._worker)

    def _ask(self, request: tuple[Any, ...], timeout: float | None) -> Any:
        if self._left:
            raise WorkerLostError("it is closed")
        if os.getpid() != self._parent:
            raise WorkerLostError("it belongs to the parent of this process; make a new one here")
        return self._worker.call(request, self._file, timeout)


def _discard(pool: Pool, worker: Worker, parent: int) -> None:
    if os.getpid() == parent:
        pool.discard(worker)
