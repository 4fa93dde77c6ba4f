"""The caller of a `Simulation`, as the law of a control."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CallerLaw:
    """The program that drives a `Simulation`. Its commands are limited as a controller's are."""

    reads: tuple[str, ...] = ()
    """If it names any, it takes the turn of a controller that reads them. Else it acts first."""
