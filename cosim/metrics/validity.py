"""Watches whether plants stay in the ranges in which they can be trusted."""

from collections.abc import Iterator, Sequence

import numpy as np

from cosim.plan import Plant
from cosim.trace import Trace

MOST_SIGNALS = 4


class Validity:
    """When each signal first left its valid range, and its value furthest outside."""

    def __init__(self, plants: Sequence[Plant]) -> None:
        self._plants = plants
        self._met: dict[str, float] = {}
        self._left: dict[tuple[str, str], tuple[float, float]] = {}

    def add(self, block: Trace) -> None:
        """Take the next instants."""
        for plant in self._plants:
            for signal in plant.conditions:
                if block[signal].any():
                    self._met.setdefault(signal, block.time[block[signal].argmax()])
            for signal, (low, high) in plant.valid.items():
                values = block[signal]
                if (outside := (values < low) | (values > high)).any():
                    first = block.time[outside.argmax()], values[outside.argmax()]
                    since, worst = self._left.get((plant.name, signal), first)
                    values = np.append(values[outside], worst)
                    worst = values[np.maximum(low - values, values - high).argmax()]
                    self._left[plant.name, signal] = since, worst

    def remarks(self) -> Iterator[str]:
        """One for each plant that left its range."""
        for plant in self._plants:
            for signal, reason in plant.conditions.items():
                if signal in self._met:
                    since = f"from t = {self._met[signal]:g} s ({signal})"
                    yield f"plant {plant.name!r} is outside its valid range {since}: {reason}"
            left = [
                f"{signal} from t = {found[0]:g} s ({found[1]:.4g}, valid {low:.4g} to {high:.4g})"
                for signal, (low, high) in plant.valid.items()
                if (found := self._left.get((plant.name, signal)))
            ]
            if left:
                more = len(left) - MOST_SIGNALS
                yield (
                    f"plant {plant.name!r} left its valid range: {', '.join(left[:MOST_SIGNALS])}"
                    + (f" and {more} more" if more > 0 else "")
                )
