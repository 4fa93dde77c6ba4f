"""Pairs each measurement with the scenario that replays it, and with the signals to compare."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from cosim.errors import InputError, Problems, suggestion
from cosim.plan import Job
from cosim.report.text import counted
from cosim.scenario.loader import LoadedScenario
from cosim.scenario.reading.ports import SignalType
from cosim.studies.calibration.columns import keys_of
from cosim.studies.calibration.driving import SAME_TIME, Driving, IncompletePointError
from cosim.studies.calibration.measurements import Measurement
from cosim.studies.calibration.residuals import MeasuredSignal
from cosim.studies.calibration.settling import steady_timing


@dataclass(frozen=True, eq=False)
class Replay:
    """One measurement, and the run that is compared with it."""

    measurement: Measurement
    scenario: LoadedScenario
    """With the measurement's conditions and length, and a row at every step."""
    conditions: Mapping[str, Any]
    """What it has changed to get those conditions and that length, by path."""
    measured: tuple[MeasuredSignal, ...]
    units: Mapping[str, str]
    """Of each measured signal."""
    compared: Mapping[str, str]
    """The column of each measured signal."""
    driven: Mapping[str, str]
    """The column of each input and path that it drives."""

    @property
    def is_steady(self) -> bool:
        """Whether it is a steady point."""
        return self.measurement.row is not None

    def with_values(self, values: Mapping[str, Any]) -> "Replay":
        """A copy whose scenario has other values."""
        return replace(self, scenario=self.scenario.bind(values))


def make_replays(
    scenarios: Sequence[LoadedScenario],
    measurements: Sequence[Measurement],
    matches: Mapping[str, str],
    driving: Driving,
    window: tuple[float, float],
) -> list[Replay]:
    """With one scenario for all files, or one for each. All that is wrong is reported at once."""
    problems, found, notes = Problems(), [], driving.reader.notes
    _check_scenarios(scenarios, 1 + measurements[-1].file)
    for at, measurement in enumerate(measurements):
        scenario = scenarios[measurement.file % len(scenarios)]
        with problems.at(measurement.place):
            try:
                found.append(_replay(scenario, measurement, at, matches, driving, window))
            except IncompletePointError as error:
                if measurement.row is None:
                    raise ValueError(
                        f"{error} has no value in the time of the run; check the times"
                    ) from None
                notes.append(f"{measurement.place}: {error} is empty, so this point is left out")
        if problems and measurement.file == measurements[-1].file:
            break  # the other rows or trips of a file would mostly say the same
    problems.raise_any()
    _check_alike(found, matches, problems)
    if len(scenarios) == 1:
        _check_driven(found, problems)
    problems.raise_any()
    return found


def _check_driven(found: Sequence[Replay], problems: Problems) -> None:
    """A file that lacks a column would silently get the scenario's own input."""
    driven = {name: column for one in found for name, column in one.driven.items()}
    for replay in {one.measurement.file: one for one in found}.values():
        table = replay.measurement.table
        for name in (x for x in driven if x not in replay.driven and driven[x] not in table):
            problems.add(
                table.path,
                f"no column {driven[name]!r}, which drives {name} in another file; add it, give "
                f"each file its own scenario, or let none drive it with --drive {name}=none",
            )


def _check_alike(found: Sequence[Replay], matches: Mapping[str, str], problems: Problems) -> None:
    units: dict[str, str] = {}
    for replay in found:
        for signal, unit in replay.units.items():
            if units.setdefault(signal, unit) != unit:
                cause = f"{signal} is in {unit or 'no unit'} here, and in {units[signal] or 'none'}"
                problems.add(replay.measurement.table.path, f"{cause} before; use one unit in all")
    for signal in matches.keys() - units.keys():
        problems.add(f"--match {signal}", f"{matches[signal]!r} has no value; name another column")
    if not found:
        problems.add("--to", "no measurement is complete; fill in the empty cells")


def _check_scenarios(scenarios: Sequence[LoadedScenario], files: int) -> None:
    if len(scenarios) not in (1, files):
        raise InputError(
            f"--to: {counted(files, 'file')} for {len(scenarios)} scenarios; give one scenario, "
            "or one for each file in the same order"
        )
    for one in scenarios:
        if one.swept:
            raise InputError(
                f"{one.name}: a measurement is one run; remove it with --set sweep=null"
            )
        if len(one.jobs) > 1:
            names = ", ".join(job.controller for job in one.jobs)
            raise InputError(
                f"{one.name}: a measurement is one run, and this compares {names}; name the one "
                "that was measured with --controller"
            )


def _replay(
    scenario: LoadedScenario,
    measurement: Measurement,
    number: int,
    matches: Mapping[str, str],
    driving: Driving,
    window: tuple[float, float],
) -> Replay:
    job = scenario.jobs[0]
    columns = _compared(job, measurement, matches, driving)
    compared = {signal: keys["column"] for signal, keys in columns.items()}
    conditions = driving.conditions(scenario, measurement, [*compared.values()])
    measured, units = [], {}
    for signal, keys in columns.items():
        unit = job.exact_units.get(signal)
        kind = scenario.signals.get(
            signal, SignalType(unit, difference=bool(unit and unit.difference))
        )
        times, values, spelling = driving.reader.read(measurement, keys, kind, lenient=True)
        times = times + conditions.offset
        kept = (window[0] <= times) & (times <= window[1])
        if early := int(np.count_nonzero(times[kept] < -SAME_TIME)):
            raise ValueError(
                f"{keys['column']!r} has {counted(early, 'value')} before the run starts, from "
                f"{times[0]:g} s; shift the times, or leave these out with --window 0.."
            )
        if kept.any():
            measured.append(
                MeasuredSignal(signal, times[kept], values[kept], number, measurement.group)
            )
            units[signal] = spelling or ""
    changes = conditions.values
    if measurement.row is None:
        duration = _duration(job, max((one.times[-1] for one in measured), default=0))
        measured = [_until(one, duration) for one in measured if one.times[0] <= duration + 1e-3]
        changes["duration"] = seconds(duration)
        timing = {"sample_period": seconds(job.step)}
    else:
        timing = steady_timing(job, 1)
    if not measured:
        raise IncompletePointError(" and ".join(map(repr, compared.values())))
    try:
        bound = scenario.bind(changes | timing)
    except InputError as error:
        causes = (one.replace("--set ", f"{measurement.place}: ", 1) for one in error.args)
        raise InputError(*causes) from None
    return Replay(measurement, bound, changes, tuple(measured), units, compared, conditions.columns)


def _compared(
    job: Job, measurement: Measurement, matches: Mapping[str, str], driving: Driving
) -> dict[str, dict[str, str]]:
    """The keys of each signal's column. Unless some are named, those of all namesakes."""
    table, problems, found = measurement.table, Problems(), {}
    given = {one.signal for one in job.inputs} | {"time", *driving.named}
    results = [signal for signal in job.units if signal not in given]
    for signal, column in (matches or {x: x for x in results if x in table}).items():
        with problems.at(f"--match {signal}"):
            if signal in given:
                raise ValueError("this is given to the run; to read it from a column, use --drive")
            if signal not in results:
                raise ValueError(f"the run has no such signal; {suggestion(signal, results)}")
            found[signal] = keys_of(table, column)
    problems.raise_any()
    if not found:
        raise InputError(
            f"{table.path}: no column has the name of a signal of the run; pair them, as in "
            f"--match {next(iter(results), 'SIGNAL')}={table.names[-1]}"
        )
    if measurement.row is None:
        try:
            table.time_name(next(iter(found.values()))["column"])
        except InputError as error:
            raise InputError(f"{error} (if each row is a steady point, give --steady)") from None
    return found


def _duration(job: Job, last: float) -> Fraction:
    """Up to the last sample, or to the last whole step before it of a plant that has its own."""
    if own := [step for one in job.plants if (step := one.step or one.grain)]:
        return max(math.floor(round(last / max(own), 3)), 1) * max(own)
    grid = min(job.step / 1000, Fraction(1, 1000))
    return max(math.ceil(round(last / grid, 3)), 1) * grid


def _until(part: MeasuredSignal, end: Fraction) -> MeasuredSignal:
    kept = part.times <= end + 1e-3
    return replace(part, times=part.times[kept], values=part.values[kept])


def seconds(time: Fraction) -> str:
    """A time as a scenario holds it."""
    return f"{float(time)!r} s"
