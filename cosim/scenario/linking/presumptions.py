"""Holds a job to what its wiring and its analysis presume of units."""

from collections.abc import Iterator
from dataclasses import replace

from cosim.plan import Job
from cosim.scenario.linking.analysis import Analysis
from cosim.scenario.linking.kinds import heading_unit, unit_in
from cosim.scenario.linking.wiring import Wiring
from cosim.scenario.reading.document import Place


def with_kinds(job: Job, wiring: Wiring, analysis: Analysis) -> Job:
    """`job` with the presumptions that its run has to bear out, and its files' headings."""
    signals, given = wiring.signals, list(_given(wiring))
    for signal, typed, place in (*_held_against(wiring), *given):
        with wiring.problems.at(place):
            signals.kinds.meet(signal, signals.type_of(signal).unit, typed, place)
    for signal, typed, place in given:
        with wiring.problems.at(place):
            if unit := unit_in(typed):
                signals.check_given(signal, unit)
    for label in analysis.labels:
        with wiring.problems.at(label.place):
            if label.signal in wiring.formulas.all:
                wiring.formulas.check_label(label.signal, label.unit)
            elif label.refusal and not analysis.unit(label.signal):
                raise ValueError(label.refusal)
    presumed = analysis.kinds.presumed | signals.kinds.presumed
    spelt = {name: heading_unit(unit) for name, unit in analysis.exact_units.items() if unit}
    return replace(
        job,
        notes=tuple(dict.fromkeys([*job.notes, *wiring.formulas.notes])),
        presumptions=tuple(
            one for one in presumed.values() if not one.peak or one.peak.needs[0] in job.units
        ),
        headings={name: unit for name, unit in spelt.items() if job.units[name] not in ("", unit)},
    )


def _given(wiring: Wiring) -> Iterator[tuple[str, object, Place]]:
    """Each temperature that an input or an actuator's range gives to a signal, or its unit."""
    for signal, (given, place) in wiring.given.items():
        unit = wiring.signals.type_of(signal).unit
        if unit and unit.is_temperature and signal not in wiring.signals.agreed:
            yield signal, wiring.stated_units(signal)[-1], place
            for change in given.values() if isinstance(given, dict) else ():
                yield signal, getattr(change, "ramp_to", change), place
    for source in (one.source for one in wiring.setup.plants):
        for name, one in source.definition.actuators.items():
            for position in one.min, one.max, one.start, one.off:
                yield source.signal(name), position, source.place / "actuators" / name


def _held_against(wiring: Wiring) -> Iterator[tuple[str, object, Place]]:
    """Each value that a plant file or a sensor holds against a signal."""
    setup = wiring.setup
    for source in (one.source for one in setup.plants):
        for name, bounds in source.definition.valid.items():
            for end in (bounds.min, bounds.max) if bounds.never is None else ():
                yield source.signal(name), end, source.place / "valid" / name
    for name, sensor in setup.definition.sensors.items():
        for fault in sensor.faults:
            yield name, fault.value, setup.top / "sensors" / name
