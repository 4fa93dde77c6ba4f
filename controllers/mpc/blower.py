"""Where the delivered airflow is heading, as far as its past readings tell."""

import math
from dataclasses import dataclass

import numpy as np

from ..networks import Array

CLEAR = 2.0  # m3/h in one period; in a run without noise, a larger change is the blower's
QUIETEST = 0.3  # m3/h; the least noise that a change is taken to have
SIGNIFICANT = 3.0  # times the noise, from which a change is taken for a trend
NOISE_MEMORY = 0.9  # in one period
MOST_PERSISTENCE = 0.95


@dataclass(frozen=True)
class Blower:
    """How the measured airflow moves. The defaults are those of a signal that only steps."""

    share: float = 0.0
    """The part of a period's change that shows in the period's mean."""
    persistence: float = 0.0
    """The part of a period's change that the next period repeats."""

    @classmethod
    def fitted(cls, readings: Array, means: Array) -> "Blower":
        """From the airflow at each period's ends and its mean in between, by run and period."""
        changes = np.diff(readings)
        clear = abs(changes[:, :-1]) > CLEAR
        if not clear.any():
            return cls()
        share, persistence = (
            float(np.median(each[clear] / changes[:, :-1][clear]))
            for each in ((means - readings[:, :-1])[:, :-1], changes[:, 1:])
        )
        return cls(share, min(max(persistence, 0.0), MOST_PERSISTENCE))


class Trend:
    """Follows the airflow's readings, and expects a change that stands out to go on and fade."""

    def __init__(self, blower: Blower) -> None:
        self._share, self._learned = blower.share, blower.persistence
        self._persistence = blower.persistence
        self._reading = math.nan
        self._change = 0.0
        self._noise = QUIETEST
        self._age = 0
        """Periods since the present change set in."""

    def update(self, reading: float) -> float:
        """Take in a reading, and give the mean airflow of the period that it ends."""
        before, self._reading = self._reading, reading
        change = reading - before
        if not math.isfinite(change):
            self._change = 0.0
            return before
        expected = self._persistence * self._change
        surprise, doubt = change - expected, SIGNIFICANT * self._noise
        self._noise += (1 - NOISE_MEMORY) * (1.25 * min(abs(surprise), doubt) - self._noise)
        self._noise = max(self._noise, QUIETEST)
        self._age += 1
        if abs(change) > abs(self._change) + doubt:
            self._age = 0
        elif self._age == 1 and abs(self._change) > SIGNIFICANT * doubt:
            # A faster blower than the learned one, or a plant that tells only the demand.
            self._persistence = min(max(change / self._change, 0.0), self._learned)
        self._change = expected + surprise * surprise**2 / (surprise**2 + doubt**2)
        return before + self._share * change

    def ahead(self, periods: int) -> Array:
        """The mean airflow in each of the next `periods`."""
        changes = self._change * self._persistence ** np.arange(1, periods + 1)
        means: Array = self._reading + changes.cumsum() - (1 - self._share) * changes
        return means


class Demand:
    """Takes the place of a `Trend` where only the demand is read: the learned blower follows it."""

    def __init__(self, blower: Blower) -> None:
        self._blower = blower
        self._demand = self._delivered = math.nan

    def update(self, reading: float) -> float:
        """Take in a reading, and give the mean airflow of the period that it ends."""
        (mean,) = self.ahead(1)
        gap = self._blower.persistence * (self._demand - self._delivered)
        self._delivered = self._demand - gap if math.isfinite(gap) else reading
        self._demand = reading
        return float(mean)

    def ahead(self, periods: int) -> Array:
        """The mean airflow in each of the next `periods`."""
        share, persistence = self._blower.share, self._blower.persistence
        gaps = (self._demand - self._delivered) * persistence ** np.arange(periods)
        means: Array = self._demand - gaps * (1 - share * (1 - persistence))
        return means
