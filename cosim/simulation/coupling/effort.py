"""Foresees what the repeats of a run will cost."""

import time

PATIENCE = 300.0
"""The seconds that the runs of a job without a `timeout` may take together."""
MULTIPLE = 100
"""Or so many times those of the first, if that is more."""
NOTICEABLE = 2.0
"""A repeat that may take so many is announced."""


class Effort:
    """In seconds of the processor, so that a busy machine fails no more runs than an idle one."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout, self._began = timeout, time.process_time()
        self._runs: list[tuple[int, float]] = []
        self.spent = 0.0

    def add(self, steps: int) -> None:
        """Take note of a run that has just ended."""
        before, self.spent = self.spent, time.process_time() - self._began
        self._runs.append((steps, self.spent - before))

    def total(self, steps: int) -> float:
        """With one more run. Some plants cost the same however often they are stepped."""
        (few, short), (many, long) = self._runs[-2:]
        return self.spent + long + max(long - short, 0) * (steps - many) / max(many - few, many / 2)

    def is_too_much(self, steps: int) -> bool:
        """Whether one more run would take too long, as far as two before it tell."""
        return self.total(steps) > (self._timeout or max(PATIENCE, MULTIPLE * self._runs[0][1]))
