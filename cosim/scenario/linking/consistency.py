"""Checks across the blocks of a run, and across the runs that a case compares."""

from collections.abc import Collection, Iterator, Sequence

from cosim.errors import Problems, suggestion
from cosim.files import LIBRARY_PATH
from cosim.plan import Job
from cosim.plan.caller import CallerLaw
from cosim.scenario.linking.analysis import Analysis
from cosim.scenario.linking.signals import is_misspelt
from cosim.scenario.linking.wiring import Setup, Wiring
from cosim.scenario.reading.document import Place
from cosim.units import Unit


def check_units(wirings: Sequence[Wiring], problems: Problems) -> None:
    """A bare number, or a port without a unit, must mean the same in all the compared runs."""
    first: dict[str, tuple[str, Unit]] = {}
    for wiring in wirings if len(wirings) > 1 else ():
        signals = wiring.signals
        for signal in (*wiring.given, *sorted(wiring.commanded & signals.readers.keys())):
            if (unit := signals.type_of(signal).unit) is None:
                continue
            other, theirs = first.setdefault(signal, (wiring.name, unit))
            if unit != theirs:
                problems.add(
                    signals.writers[signal][1].place,
                    f"{signal} would be in {theirs} for {other} and in {unit} for {wiring.name}; "
                    "state its unit in the plant file or under `inputs`",
                )


def check_surroundings(job: Job, place: Place, problems: Problems) -> None:
    """The FMUs of a run share one process, and so its environment and its working folder."""
    taken: dict[str, str] = {}
    for fmu in job.fmus:
        needs = {f"environment variable {name}": value for name, value in fmu.environment.items()}
        needs |= {f"file {file.path.name}": file.hash for file in fmu.files}
        for what, value in needs.items():
            if taken.setdefault(what, value) != value and not what.endswith(f" {LIBRARY_PATH}"):
                problems.add(place, f"two FMUs need a different {what}; make them agree")


def wrong_names(
    setup: Setup, wirings: Sequence[Wiring], analyses: Sequence[Analysis]
) -> Iterator[tuple[object, str]]:
    """The place and the problem of each name that means nothing in any of the runs."""
    definition, top = setup.definition, setup.top
    read = {name for one in wirings for name in (*one.signals.readers, *one.signals.agreed)}
    read.update(name for one in wirings for name in one.signals.renamed)
    traced = {name for analysis in analyses for name in analysis.units}
    used = read.union(*(analysis.used for analysis in analyses))
    for name in definition.inputs:
        if name not in used:
            yield top / "inputs" / name, f"no signal {name!r}; {_remedy(name, read, setup)}"
    for name in setup.writes:
        if name not in used:
            yield setup.caller.place, f"no signal {name!r}; {_remedy(name, read, setup)}"
    for wiring in wirings if setup.interfaces else ():
        yield from _stray_commands(wiring, read)
    for name in definition.sensors:
        if name not in traced and name not in read:
            yield top / "sensors" / name, f"no signal {name!r}; {suggestion(name, traced)}"
    for place, name in analyses[0].lacking.items():
        if all(place in analysis.lacking for analysis in analyses):
            yield place, f"no signal {name!r}; {suggestion(name, traced)}"


def _stray_commands(wiring: Wiring, read: Collection[str]) -> Iterator[tuple[object, str]]:
    """Writes that reach nothing. An FMU may have spare outputs, unless they look like a slip."""
    idle = sorted(wiring.limits.keys() - wiring.commanded)
    for controller in (one for one in wiring.controllers if not one.protects):
        if isinstance(controller.law, CallerLaw):
            continue
        stray = [port for port in controller.writes if port.signal not in read]
        advice = "or trace it with `records`"
        if controller.source:
            file = controller.source.file.path.name
            advice = f"`outputs` in a plant file maps it: `cosim inspect {file} --out` drafts one"
            if len(stray) < len(controller.writes) or controller.name != wiring.name:
                stray = [port for port in stray if is_misspelt(port.signal, idle)]
        for port in stray:
            cause = f"controller {controller.name!r} writes {port.signal!r}, which nothing reads"
            yield port.place, f"{cause}; {suggestion(port.signal, read)} ({advice})"


def _remedy(name: str, read: Collection[str], setup: Setup) -> str:
    """For an input that nothing reads."""
    for one in setup.plants:
        if variable := one.source.description.variables.get(name):
            if variable in one.fmu.parameters and variable.causality == "input":
                return "it is held under `parameters`, so keep one of the two"
            if variable.causality == "parameter":
                return "it is a parameter of the FMU, so set it under `parameters`"
    return suggestion(name, read)
