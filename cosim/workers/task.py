"""What the pool runs, and what comes back."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Hashable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar


class Report(NamedTuple):
    """What became of a task in its worker."""

    value: Any = None
    """As `Task.run` gave it, unless the worker was lost."""
    failure: str | None = None
    log: str = ""
    dependencies: Mapping[str, str] = {}
    """The state of all that users' code learned from outside the task."""
    checksum: int = 0
    """Of its shared memory, unless that was kept."""
    growth: int = 0
    """By how many bytes the worker's peak memory has risen since its first task."""
    first_failure: str | None = None
    """Why the task had failed in a used worker, if this was its second try."""


class Task(ABC):
    """Work that can be pickled. It starts in an empty folder, and may use `shared_memory`."""

    group: Hashable = None
    """Tasks of one group take about equally long."""
    environment: Mapping[str, str] = {}
    """The variables that its worker has to start with."""
    timeout: float | None = None
    """Seconds. Without one, it may take as long as its shared memory shows progress."""
    keeps_output = False
    """Whether its shared memory and its log are wanted even if it succeeds."""
    is_repeatable = True
    """Whether it may get a second try, if a used worker may be to blame for its failure."""

    def preparations(self) -> Iterable[tuple[Any, ...]]:
        """Functions, each with its arguments, to call once on each other machine that runs it."""
        return ()

    @abstractmethod
    def run(self) -> tuple[Any, str | None]:
        """In a worker: do the work. Give a value, and the cause if it failed."""

    @abstractmethod
    def conclude(self, report: Report, memory: str | None) -> Any:
        """In that worker's parent: the result. `memory` is the shared file, if that was kept."""


T = TypeVar("T", bound=Task)
HEARTBEAT = 0.25
Arrivals = Generator[list[tuple[T, Any]], None, None]
"""Tasks and results that came since the last item. An item comes at least every `HEARTBEAT`."""
