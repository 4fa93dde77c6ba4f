"""The jobs that are still to run, handed out in chunks."""

import threading
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from cosim.plan import Job

LARGEST_CHUNK = 100


class Task(NamedTuple):
    """A job among those of all the scenarios that run together."""

    scenario: int
    position: int
    job: Job
    keep_trace: bool


class Backlog:
    """Short runs go out many at a time, which spreads the cost of sending them."""

    def __init__(self, tasks: Iterable[Task], seconds: float) -> None:
        """A chunk should take about this many `seconds`."""
        self._tasks = deque(tasks)
        self._seconds = seconds
        self._sizes: dict[int, int] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._tasks)

    def peek(self) -> Task | None:
        """The next task, which stays where it is."""
        with self._lock:
            return self._tasks[0] if self._tasks else None

    def take(self, workers: int) -> list[Task]:
        """Tasks of one scenario and environment; fewer towards the end, so that no worker idles."""
        with self._lock:
            if not self._tasks:
                return []
            chunk = [first := self._tasks.popleft()]
            size = min(self._sizes.get(first.scenario, 1), len(self._tasks) // (2 * workers))
            alike = first.scenario, first.job.environment
            while len(chunk) < size:
                if (self._tasks[0].scenario, self._tasks[0].job.environment) != alike:
                    break
                chunk.append(self._tasks.popleft())
            return chunk

    def took(self, chunk: list[Task], seconds: float) -> None:
        """Learn from the time that a chunk took."""
        fitting = len(chunk) * self._seconds / max(seconds, 1e-6)
        self._sizes[chunk[0].scenario] = int(min(fitting, 4 * len(chunk), LARGEST_CHUNK))
