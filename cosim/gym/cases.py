"""Keeps each signal in one unit, that of the first case, however a sweep spells its values."""

from collections.abc import Callable, Sequence

from cosim.errors import Problems
from cosim.plan import Job
from cosim.scenario.linking.expressions import units_of
from cosim.units import Affine, conversion

Values = tuple[float, ...]
Converter = Callable[[Values], Values]


def converters(
    jobs: Sequence[Job], reads: Sequence[str], actions: Sequence[str], problems: Problems
) -> dict[int, Converter]:
    """For each case in which some of `reads` have other units, what converts all their values.

    Commands, and so `actions`, have limits, and must have one unit.
    """
    found: dict[int, Converter] = {}
    first, *others = jobs
    for case, job in enumerate(others, 1):
        if job.units != first.units:
            with problems.at("sweep"):
                found[case] = _converter(_ways(job, first, [*reads, *actions])[: len(reads)])
    return found


def _converter(ways: Sequence[Affine]) -> Converter:
    return lambda values: tuple(way(value) for way, value in zip(ways, values, strict=True))


def _ways(job: Job, first: Job, reads: Sequence[str]) -> list[Affine]:
    own, wanted = units_of(job), units_of(first)
    commands = {link.signal for control in job.controls for link in control.writes}
    ways = []
    for name in reads:
        if name not in own:
            raise ValueError(f"only some of its cases have {name}; leave out those, or the signal")
        source, target = own[name], wanted[name]
        if source == target:
            ways.append(Affine())
        elif source and target and name not in commands:
            ways.append(conversion(source, target))
        else:
            raise ValueError(
                f"{name} is in {target or 'no unit'} in one case and in {source or 'no unit'} in "
                "another; give all of its values in one unit"
            )
    return ways
