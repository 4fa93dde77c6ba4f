"""The scenario that an FMU or an SSP system is by itself: its default experiment."""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

from cosim.fmi.archive import SYSTEM_DESCRIPTION
from cosim.scenario.reading import catalog
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.document import Document, Origin
from cosim.scenario.reading.plant_source import PlantSource
from cosim.scenario.reading.quantities import period_of, time_of
from cosim.scenario.reading.systems import named_sources

ROWS = 1000
"""At most, where the file states no step."""
MOST_ROWS = 20_000
MOST_STEPS = 100_000
"""For a system that states no stop time, and so takes the shortest of its FMUs'."""
MOST_SHOWN = 8
"""The outputs that get metrics and plots. All are traced."""


def name_of(path: Path) -> str:
    """The file's, and its variant's. Every unzipped system has one name, so its folder gives it."""
    if path.name == SYSTEM_DESCRIPTION:
        return path.absolute().parent.name or path.stem
    return "-".join(Path(one).stem for one in catalog.split_variant(path.name) if one)


def experiment_of(path: Path, cache: Cache) -> Document:
    """For the file at `path`, which may end in the variant of an SSP."""
    blank = Document(None, Origin(catalog.label_of(path), path.parent), {})
    sources = named_sources(use := f"./{path.name}", blank.top, cache)
    shown = _outputs(sources)[:MOST_SHOWN]
    document = blank.holding(
        {
            "plant": {"use": use, "hold_inputs": True},
            "metrics": {
                f"{x} {kind}": {kind: x} for x in shown for kind in ("final", "min", "max")
            },
            "plots": [{"title": signal, "signals": [signal]} for signal in shown],
        }
    )
    return timed(document, cache)


def timed(document: Document, cache: Cache) -> Document:
    """An experiment with the times of its file, or those that suit the duration that was set."""
    top = document.top
    sources = named_sources(f"./{Path(top.origin.label).name}", top, cache)
    structure = sources[0].systems[0].structure if sources[0].systems else None
    experiments = [one.description.experiment for one in sources]
    spans = [_span(one.start_time, one.stop_time) for one in experiments]
    own = _span(structure.time("startTime") or 0, structure.time("stopTime")) if structure else 0
    step = structure.step if structure else experiments[0].step
    longest = MOST_STEPS * time_of(step) if step and structure else math.inf
    duration = own or min(min(filter(None, spans), default=Fraction(1)), longest)
    about = "its default experiment"
    if not (own if structure else spans[0]):
        about = (
            f"{float(duration):g} s, since it states no stop time; --set duration=... changes that"
        )
    if _is_set(document, "duration"):
        about = "by itself"
        with suppress(ValueError):  # which reading the scenario reports
            duration = period_of(document.data.get("duration"), "the duration")
    unit = max(map(_grain, sources)) or (step and time_of(step))
    if step and unit:
        unit *= math.ceil(time_of(step) / unit)
    most = MOST_ROWS if step else ROWS
    period = (
        unit * max(1, _round_up(duration / unit / most)) if unit else _round_up(duration / most)
    )
    times = {"duration": duration, "sample_period": period, "step": unit if step else period}
    for key, value in {
        **{key: float(x or 0) for key, x in times.items()},
        "description": about,
    }.items():
        if not _is_set(document, key):
            document = document.with_value((key,), value, top)
    return document


def _is_set(document: Document, key: str) -> bool:
    return key in document.parts and document.parts[key].origin is not document.origin


def _span(start: float, stop: float | None) -> Fraction:
    """From `start` to `stop`, without the noise of a subtraction; 0 if there is none."""
    return (
        Fraction(0)
        if stop is None
        else max(Fraction(repr(stop)) - Fraction(repr(start)), Fraction(0))
    )


def _grain(source: PlantSource) -> Fraction:
    """The step that an FMU has to keep to, or 0."""
    description = source.description
    is_bound = description.internal_step or not description.variable_step
    is_bound = is_bound and "co_simulation" in description.kinds
    return time_of(description.step) if is_bound and description.step else Fraction(0)


def _round_up(number: Fraction) -> Fraction:
    """To 1, 2 or 5 times a power of ten."""
    power = Fraction(10) ** math.floor(math.log10(number))
    return next(power * one for one in (1, 2, 5, 10, 20) if power * one >= number)


def _outputs(sources: Sequence[PlantSource]) -> list[str]:
    """The numeric ones, those of the system itself first."""
    names = [
        ".".join([*one.scope, variable.name])
        for one in sources
        for variable in one.description.variables.values()
        if variable.causality == "output" and variable.numeric
    ]
    for system in sources[0].systems:
        assert system.structure and system.signals
        connectors = system.structure.connectors.items()
        own = [name for (scope, name), one in connectors if not scope and one.kind == "output"]
        names = [*(name for name in own if name in system.signals.followers), *names]
    return names
