"""The tasks that are still to run, handed out in chunks."""

import threading
from collections import deque
from collections.abc import Hashable, Iterable
from typing import Generic

from cosim.workers.task import T

LARGEST_CHUNK = 100


class TaskQueue(Generic[T]):
    """Short tasks go out many at a time, which spreads the cost of sending them."""

    def __init__(self, tasks: Iterable[T], seconds: float) -> None:
        """A chunk should take about this many `seconds`."""
        self._tasks = deque(tasks)
        self._seconds = seconds
        self._sizes: dict[Hashable, int] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._tasks)

    def peek(self) -> T | None:
        """The next task, which stays where it is."""
        with self._lock:
            return self._tasks[0] if self._tasks else None

    def take(self, workers: int) -> list[T]:
        """Tasks of one group and environment; fewer towards the end, so that no worker idles."""
        with self._lock:
            if not self._tasks:
                return []
            chunk = [first := self._tasks.popleft()]
            size = min(self._sizes.get(first.group, 1), len(self._tasks) // (2 * workers))
            alike = first.group, first.environment
            while len(chunk) < size and (self._tasks[0].group, self._tasks[0].environment) == alike:
                chunk.append(self._tasks.popleft())
            return chunk

    def took(self, chunk: list[T], seconds: float) -> None:
        """Learn from the time that a chunk took."""
        fitting = len(chunk) * self._seconds / max(seconds, 1e-6)
        self._sizes[chunk[0].group] = int(min(fitting, 4 * len(chunk), LARGEST_CHUNK))
