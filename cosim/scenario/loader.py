"""Loads a scenario: reads each case of its sweep, links it, and gathers the jobs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from cosim.errors import MOST_PROBLEMS, InputError, Problems, SimulationError
from cosim.identity import code_in, provenance_of
from cosim.plan import Asset, Job, PythonLaw, Scenario
from cosim.scenario.linking.case import Outline, link_case
from cosim.scenario.linking.judging import how_to_judge
from cosim.scenario.linking.signals import SignalType
from cosim.scenario.linking.variation import Template
from cosim.scenario.reading.cache import check_unchanged
from cosim.scenario.reading.document import is_plain
from cosim.scenario.reading.forms import Numbers, by_form
from cosim.scenario.reading.parts import read_parts
from cosim.scenario.reading.request import ScenarioRequest
from cosim.scenario.reading.request import Source as Source
from cosim.scenario.reading.sweep import Sweep, read_sweep
from cosim.scenario.settings import Settings
from cosim.text import case_label, spelt
from cosim.units import Unit
from cosim.workers.code.by_value import ByValue, keep_as_copied

Linked = tuple[Outline, Sequence[Job]]


@dataclass(frozen=True, kw_only=True, repr=False)
class LoadedScenario(Scenario):
    """A scenario that is ready to run, and that can take new values without being read again."""

    signals: Mapping[str, SignalType] = field(compare=False)
    """The unit and the plausible range of each signal of its first run."""
    kept_units: Mapping[str, Unit] = field(compare=False)
    """Of the inputs that are not written in the unit that they have."""
    period: Fraction = field(compare=False)
    """The time between two commands of a `Simulation`'s caller."""
    request: ScenarioRequest = field(compare=False)
    sweep: Sweep = field(compare=False)

    def __repr__(self) -> str:
        return f"<loaded scenario {self.name!r} with {len(self.jobs):,} run(s)>"

    def bind(self, values: Mapping[str, Any]) -> "LoadedScenario":
        """A copy with `values`, by paths as for ``--set``. `InputError` says what is wrong."""
        return load(self.request.with_values(values))

    @property
    def cases(self) -> list[Mapping[str, Any]]:
        """The values of each case of its sweep, by path. Without a sweep there is one, empty."""
        return [job.case for job in self.jobs[:: len(self.jobs) // len(self.sweep)]]

    def case(self, position: int) -> "LoadedScenario":
        """One of the `cases`, as a scenario without a sweep."""
        return load(replace(self.request, document=self.sweep.document(position)))

    def row(self, position: int) -> "LoadedScenario":
        """The one run that has this row in a result's table, counted from 0."""
        if not 0 <= position < len(self.jobs):
            rows = f"0 to {len(self.jobs) - 1}"
            raise InputError(f"{self.name}: there is no row {position}; its rows are {rows}")
        document = self.sweep.document(position // (len(self.jobs) // len(self.sweep)))
        case = case_label(self.jobs[position].case)
        about = f"Row {position} of the sweep, with {case}" if case else self.description
        roles = self.request.roles
        if len(self.jobs) > len(self.sweep):
            roles = replace(roles, chosen=(self.jobs[position].controller,))
        alone = load(replace(self.request, document=document, roles=roles))
        return replace(alone, description=about)

    @property
    def writes(self) -> tuple[str, ...]:
        """The signals that the caller of a `Simulation` drives, in the order given."""
        return self.request.roles.writes

    def check_files(self) -> None:
        """Refuse it if an FMU, or another file that its runs open, is not the one loaded."""
        for asset in set(_assets(self.jobs)):
            check_unchanged(asset)

    def keep_code(self) -> None:
        """Before a run in this process: have it ignore, as a worker does, what was set since."""
        keep_as_copied(self._copies)

    @cached_property
    def _copies(self) -> list[ByValue]:
        return [one for one in code_in(self.jobs) if isinstance(one, ByValue)]

    def plan(self) -> Scenario:
        """What is to be run, without all that was read on the way. That is what a result keeps."""
        values = {one.name: getattr(self, one.name) for one in fields(Scenario)}
        values["settings"] = tuple(self.settings)
        return Scenario(**values)


def _assets(jobs: Sequence[Job]) -> Iterator[Asset]:
    for job in jobs:
        for fmu in job.fmus:
            yield from (fmu.file, *fmu.files)
        for law in (one.law for one in job.controls if isinstance(one.law, PythonLaw)):
            yield from (value for value in law.options.values() if isinstance(value, Asset))


def load(request: ScenarioRequest) -> LoadedScenario:
    """The scenario, linked. `InputError` lists all that is wrong."""
    with request.cache.lock:
        is_sound = False
        try:
            loaded = _load(request)
            is_sound = not any(job.failure for job in loaded.jobs)
            return loaded
        finally:
            if not is_sound:  # what is derived again reports its problems again
                request.cache.forget_derived()


def _load(request: ScenarioRequest) -> LoadedScenario:
    problems = Problems()
    sweep = read_sweep(request.document, len(request.roles.chosen), problems)
    cases = _linked(sweep, request, problems)
    jobs = tuple(job for _, its in cases for job in its)
    examples = dict(cases)  # numbers change neither how runs are judged, nor the files they need
    outlines, some = tuple(examples), [job for its in examples.values() for job in its]
    setup = outlines[0].setup
    judging, ingredients = request.cache.derived(
        outlines,
        lambda: (how_to_judge(outlines, some, request.known, problems), provenance_of([], some)),
    )
    problems.raise_any()
    plants = [one.source for x in outlines for one in x.setup.plants]
    places = (x for one in plants for x in (one.place, *(its.place for its in one.systems)))
    sources = dict.fromkeys(place.document for place in places)
    documents = [request.document, *sources, *(one.place.document for one in setup.interfaces)]
    digest = provenance_of([one.data for one in documents], [])["scenario"]
    return LoadedScenario(
        name=setup.definition.name or request.name,
        description=setup.definition.description,
        jobs=jobs,
        **judging._asdict(),
        provenance=ingredients | {"seeds": sorted({job.seed for job in jobs}), "scenario": digest},
        swept=sweep.paths,
        source=request.path,
        settings=Settings(request.document, setup, jobs),
        arguments=_arguments(request) if sweep.paths else (),
        signals=outlines[0].signals,
        kept_units=outlines[0].kept_units,
        period=setup.period,
        request=request,
        sweep=sweep,
    )


def _arguments(request: ScenarioRequest) -> tuple[str, ...]:
    """What asks `cosim run` for the same, from the working folder."""
    if request.path is None:
        return ()
    file = request.path.absolute()
    near = file.is_relative_to(Path.cwd())
    words = [f"./{file.relative_to(Path.cwd()).as_posix()}" if near else str(file)]
    for option, path, value in request.given:
        if not (is_plain(value) if path else isinstance(value, str)):
            return ()
        words += [option, f"{path}={spelt(value, quoted=True)}" if path else value]
    return tuple(words)


def _linked(sweep: Sweep, request: ScenarioRequest, problems: Problems) -> list[Linked]:
    """Each case. Of all that ever have one form, only the first is linked in full."""

    def in_full(position: int, numbers: Numbers) -> Template:
        if len(problems) > MOST_PROBLEMS:
            problems.raise_any()
        original = request.original if "plant" in request.original.data else sweep.document(0)
        parts = read_parts(sweep.document(position), original, request, problems)
        return Template(link_case(parts, problems), numbers)

    found: dict[int, Linked] = {}
    for form, cases in by_form(sweep).items():
        first = next(iter(cases.items()))
        template = request.cache.derived((form, request.roles), partial(in_full, *first))
        labels = [*map(sweep.values, cases)]
        try:
            varied = template.varied([*cases.values()], labels, request.call)
            found.update(zip(cases, ((template.outline, jobs) for jobs in varied), strict=True))
        except (ValueError, InputError, SimulationError):
            for (position, numbers), label in zip(cases.items(), labels, strict=True):
                own = in_full(position, numbers)
                found[position] = own.outline, own.varied([numbers], [label], request.call)[0]
    return [found[position] for position in range(len(sweep))]
