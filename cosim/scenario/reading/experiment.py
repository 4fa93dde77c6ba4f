"""The scenario that an FMU or an SSP system is by itself: its default experiment."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from cosim.errors import Problems
from cosim.fmi.archive import SYSTEM_DESCRIPTION
from cosim.scenario.reading import catalog, schema
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.document import Document, Origin
from cosim.scenario.reading.layers import only
from cosim.scenario.reading.plant_source import PlantSource
from cosim.scenario.reading.quantities import period_of, time_of
from cosim.scenario.reading.systems import sources_of
from cosim.scenario.reading.validation import validate
from cosim.scenario.reading.wired import plants_of

ROWS = 1000
"""At most, where the file states no step."""
MOST_ROWS = 20_000
MOST_STEPS = 100_000
"""For a system that states no stop time, and so takes the shortest of its FMUs'."""
MOST_SHOWN = 8
"""The outputs that get metrics and plots. All are traced."""
KINDS = "final", "min", "max"


def name_of(path: Path) -> str:
    """The file's, and its variant's. Every unzipped system has one name, so its folder gives it."""
    if path.name == SYSTEM_DESCRIPTION:
        return path.absolute().parent.name or path.stem
    return "-".join(Path(one).stem for one in catalog.split_variant(path.name) if one)


def experiment_of(path: Path, cache: Cache) -> Document:
    """For the file at `path`, which may end in the variant of an SSP."""
    blank = Document(None, Origin(catalog.label_of(path), path.parent), {})
    document = blank.holding({"plant": {"use": f"./{path.name}", "hold_inputs": True}})
    shown = _outputs(_sources(document, cache))[:MOST_SHOWN]
    metrics = {f"{x} {kind}": {kind: x} for x in shown for kind in KINDS}
    plots = [{"title": signal, "signals": [signal]} for signal in shown]
    return timed(document.merged(blank.holding({"metrics": metrics, "plots": plots})), cache)


def without_lost_elements(document: Document, cache: Cache) -> Document:
    """An experiment whose parameters were set, without what it shows of arrays that have shrunk."""
    if not any("]" in name for name in document.data.get("metrics", ())):
        return document
    problems, part = Problems(), only(document, ["plant", "parameters"])
    plants = plants_of(*validate(schema.ScenarioFile, part, problems), cache, problems)
    problems.raise_any()
    left = {port.signal for one in plants for port in one.outputs}
    lost = {x for x in _outputs(_sources(document, cache)) if x.endswith("]") and x not in left}
    for name in (f"{x} {kind}" for x in lost for kind in KINDS):
        document = document.with_value(("metrics", name), None, document.top)
    plots = [one for one in document.data.get("plots", ()) if one.get("title") not in lost]
    return document.with_value(("plots",), plots, document.top / "plots")


def _sources(document: Document, cache: Cache) -> list[PlantSource]:
    problems = Problems()
    plant = only(document, ["plant"])
    sources = sources_of(*validate(schema.ScenarioFile, plant, problems), cache, problems)
    problems.raise_any()
    return sources


def timed(document: Document, cache: Cache) -> Document:
    """An experiment with the times of its file, or those that suit the duration that was set."""
    sources = _sources(document, cache)
    span, step = _stated(sources)
    duration, about = span, "its default experiment"
    if not span:
        spans = (_stated([replace(one, systems=())])[0] for one in sources)
        duration = min(filter(None, spans), default=Fraction(1))
        duration = min(duration, MOST_STEPS * step) if step else duration
        about = f"{float(duration):g} s, as it states no stop time; --set duration=... changes that"
    if _is_set(document, "duration"):
        about = "by itself"
        with suppress(ValueError):  # which reading the scenario reports
            duration = period_of(document.data.get("duration"), "the duration")
    if unit := max(map(_grain, sources)) or step:
        unit *= max(1, math.ceil(step / unit))
        period = unit * math.ceil(_round_up(duration / unit / (MOST_ROWS if step else ROWS)))
    else:
        period = _round_up(duration / ROWS)
    times = {"duration": duration, "sample_period": period, "step": unit if step else period}
    keys = {key: f"{float(time):.15g} s" for key, time in times.items()} | {"description": about}
    for key in (key for key in keys if not _is_set(document, key)):
        document = document.with_value((key,), keys[key], document.top)
    return document


def _is_set(document: Document, key: str) -> bool:
    return key in document.parts and document.parts[key].origin is not document.origin


def _stated(sources: Sequence[PlantSource]) -> tuple[Fraction, Fraction]:
    """The duration and the step of a default experiment, each 0 if it has none."""
    own = sources[0].description.experiment
    start, stop, step = own.start_time, own.stop_time, own.step
    if sources[0].systems and (structure := sources[0].systems[0].structure):
        start, stop = structure.time("startTime") or 0.0, structure.time("stopTime")
        step = structure.step
    span = 0 if stop is None else Fraction(repr(stop)) - Fraction(repr(start))  # without noise
    return Fraction(max(span, 0)), time_of(step or 0)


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
