"""What a calibration has found, as plain values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from cosim.studies.calibration.estimates import Estimate
from cosim.studies.calibration.fitting import Verdict
from cosim.studies.calibration.scores import Agreement, SignalComparison, agreement_of, by_signal


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The part of a `Calibration` that its tables and its page show."""

    verdict: Verdict
    estimates: Mapping[str, Estimate]
    """By path."""
    comparisons: tuple[SignalComparison, ...] = field(repr=False)
    """Every sample: of each measurement, each signal."""
    failures: Mapping[str, str]
    """By measurement, why its run gave no values."""
    lost: tuple[str, ...] = field(repr=False)
    """The signals that make a fit poor."""
    steady: bool = field(repr=False)
    compared: Mapping[str, str] = field(repr=False)
    """The column of each matched signal."""
    driven: Mapping[str, str] = field(repr=False)
    """The column of each input and path that the measurements drive."""

    @property
    def intervals(self) -> dict[str, tuple[float, float] | None]:
        """By path, those that hold the truth 95 times in 100. None where the data give none."""
        return {path: one.interval for path, one in self.estimates.items()}

    @cached_property
    def scores(self) -> dict[str, Agreement]:
        """By signal, over the measurements that were not held out."""
        parts = by_signal(one for one in self.comparisons if not one.held_out)
        return {signal: agreement_of(its) for signal, its in parts.items()}

    @cached_property
    def held_out(self) -> dict[str, Agreement]:
        """By signal, over those that were."""
        parts = by_signal(one for one in self.comparisons if one.held_out)
        return {signal: agreement_of(its) for signal, its in parts.items()}

    @cached_property
    def measurements(self) -> dict[str, dict[str, Agreement]]:
        """By measurement, and then by signal."""
        found: dict[str, dict[str, Agreement]] = {}
        for one in self.comparisons:
            found.setdefault(one.measurement, {})[one.signal] = agreement_of([one])
        return found
