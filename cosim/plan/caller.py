"""The caller of a `Simulation`, as the law of a control."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CallerLaw:
    """The program that drives a `Simulation`. Its commands are limited as a controller's are."""
