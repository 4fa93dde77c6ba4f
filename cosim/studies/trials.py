"""Tries points of a space on all scenarios, and keeps what a search needs to know of their runs."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cosim.errors import InputError, Problems, suggestion
from cosim.identity import Identities
from cosim.metrics.measures import mean_abs_error
from cosim.metrics.stops import STOP_TIME, cut_short
from cosim.outcome import Outcome, Run
from cosim.plan import Job, Metric, Scenario
from cosim.report.text import counted, run_label
from cosim.scenario.loader import LoadedScenario, load
from cosim.studies.constraints import Margin, margins_of, names_of
from cosim.studies.runner import Runner
from cosim.studies.space import Point, Space

_DISTANCE = "distance in bands: "
"""In front of the name of a settling time, that of a metric which only a search sees."""


@dataclass(frozen=True)
class Objective:
    """A metric to be made low, or high."""

    name: str
    metric: Metric
    sign: int
    """1 to minimise, and -1 to maximise."""


@dataclass(frozen=True)
class Score:
    """The value of an objective in one run."""

    value: float | None
    place: tuple[int, int]
    """The positions of the scenario, and of the job in it."""


@dataclass(frozen=True)
class Trial:
    """One point, tried on all scenarios."""

    point: Point
    scores: Mapping[str, Sequence[Score]]
    """For each objective, those of the runs that came to their end and have the metric."""
    margins: Mapping[str, Margin]
    """For each constraint, that of its worst run."""
    untested: Mapping[str, Sequence[Margin]]
    """For each constraint that some runs do not decide, what these say of it."""
    failures: Mapping[tuple[int, int], str]
    """The error of each run that failed, by its place."""
    reached: float
    """For those runs, the shares of their durations that they lasted, added up."""
    distance: float
    """The mean distance of all that has to settle from its setpoint, counted in bands."""
    notes: Mapping[str, Sequence[tuple[int, int]]]
    """Each note, with the places of the runs that have it."""
    rivals_amiss: Collection[tuple[int, str]]
    """The rivals that fail, or miss something themselves, each after its scenario's number."""

    @property
    def missed(self) -> list[str]:
        """The names of the constraints that it misses."""
        return [name for name, margin in self.margins.items() if margin.met is False]

    @property
    def status(self) -> str:
        """In a word. The gravest counts."""
        if self.failures or self.missed:
            return "failed" if self.failures else "missed"
        return "untested" if self.untested else "ok"

    @property
    def verdicts(self) -> dict[str, Margin]:
        """As `margins`, but a constraint is met only if every run meets it."""
        open_ = {name: its[0] for name, its in self.untested.items() if name not in self.missed}
        return {**self.margins, **open_}


class Experiment:
    """The scenarios of a study. Only runs that the varied values reach are judged."""

    def __init__(self, scenarios: Sequence[LoadedScenario], space: Space, runner: Runner) -> None:
        if not len(space):
            raise InputError("there is nothing to vary; add --vary PATH=LOW..HIGH")
        self.scenarios, self.space, self.runner = scenarios, space, runner
        names = [one.name for one in scenarios]
        self.names = [x if names.count(x) == 1 else f"{x} {n}" for n, x in enumerate(names, 1)]
        self.objectives: Sequence[Objective] = ()
        one, other = self._two_examples()
        self.examples = one
        """The scenarios at some point."""
        self.judged = [*map(_reached_controllers, one, other)]
        """For each scenario, the controllers whose runs are judged."""
        self.size = sum(len(self.places(one, n)) for n, one in enumerate(self.examples))
        """The runs of a trial."""
        self._rivals: dict[str, Run] = {}

    @property
    def constraints(self) -> list[str]:
        """The names of the requirements and the expectations of the judged runs."""
        return [
            self._prefix(number) + name
            for number, scenario in enumerate(self.examples)
            for name in names_of(scenario, self.places(scenario, number))
        ]

    def _prefix(self, number: int) -> str:
        return f"{self.names[number]}: " if len(self.names) > 1 else ""

    def bound(self, point: Point) -> list[LoadedScenario]:
        """The scenarios at a point."""
        return [self.space.bind(one, point) for one in self.scenarios]

    def as_judged(self, trial: Trial, number: int) -> LoadedScenario:
        """One scenario of a trial, with only the controllers that have decided its status.

        Those are the judged ones and their rivals, but for a rival that alone would spoil a pass.
        """
        scenario, judged = self.space.bind(self.scenarios[number], trial.point), self.judged[number]
        rivals = {x.no_worse_than for x in scenario.expectations if x.controller in ("*", *judged)}
        if not trial.missed:
            rivals -= {name for its, name in trial.rivals_amiss if its == number}
        names = _controllers(scenario)
        kept = [name for name in names if name in judged or name in rivals]
        if kept == names or "controllers" in scenario.swept:
            return scenario
        return load(scenario.request.with_controllers(kept))

    def notes(self, trial: Trial, trials: Sequence[Trial]) -> Iterator[str]:
        """Who was not judged, and the notes of the `trial` that was found, with their runs."""
        for number, scenario in enumerate(self.examples):
            if others := [x for x in _controllers(scenario) if x not in self.judged[number]]:
                runs = f"{self._prefix(number)}the runs of {', '.join(others)}"
                yield f"{runs} are not judged, as the varied values do not affect them"
        scenarios = self.bound(trial.point)
        for note, places in trial.notes.items():
            if all(len(one.notes.get(note, ())) == self.size for one in trials):
                yield f"in every run: {note}"
                continue
            who = f", in {self.label(places[0], scenarios)}" * (len(places) < self.size)
            more = f" and {counted(len(places) - 1, 'other run')}" * (1 < len(places) < self.size)
            yield f"with the values that were found{who}{more}: {note}"

    def _two_examples(self) -> list[list[LoadedScenario]]:
        """At points that differ in every value. Not all points need be accepted."""
        random, refusal = np.random.default_rng(0), InputError()
        for _ in range(20):
            shares = random.uniform(0, 0.5, len(self.space))
            try:
                return [self.bound(self.space.point(x)) for x in (shares, shares + 0.5)]
            except InputError as error:
                refusal = error
        raise refusal

    def places(self, scenario: Scenario, number: int) -> list[int]:
        """The positions of the jobs that are judged, in the scenario of that number."""
        return [n for n, job in enumerate(scenario.jobs) if job.controller in self.judged[number]]

    def label(self, place: tuple[int, int], scenarios: Sequence[Scenario]) -> str:
        """A run in a sentence."""
        job = scenarios[place[0]].jobs[place[1]]
        return f"{self.names[place[0]]}, {run_label(job.controller, job.case)}"

    def traced(self, scenarios: Sequence[Scenario], place: tuple[int, int]) -> Outcome:
        """One run, with its trace."""
        scenario = scenarios[place[0]]
        job = scenario.jobs[place[1]]
        alone = replace(scenario, jobs=(job,), swept=(), expectations=())
        return Outcome(alone, tuple(self.runner.run([job], traces=True)))

    def set_objectives(self, minimise: Sequence[str], maximise: Sequence[str]) -> None:
        """Refuse a metric that no judged run has."""
        known: dict[str, list[Metric]] = {}
        for number, scenario in enumerate(self.examples):
            for position in self.places(scenario, number):
                for name, metric in scenario.jobs[position].metrics.items():
                    known.setdefault(name, []).extend([metric] * bool(metric.compute))
        problems, found = Problems(), dict[str, Objective]()
        for option, sign, names in (("--minimise", 1, minimise), ("--maximise", -1, maximise)):
            for name in map(str, names):
                with problems.at(f"{option} {name}"):
                    found[name] = Objective(name, _the_metric(name, known, found), sign)
        problems.raise_any()
        self.objectives = list(found.values())

    def outcomes(
        self, sets: Sequence[Sequence[Scenario]], *, traces: bool = False
    ) -> Iterator[list[Outcome]]:
        """Run each set of scenarios. A run that is not judged is there only if it is a rival."""
        digest = Identities().digest
        judged, rivals = list[Job](), dict[str, Job]()
        for number, scenario in (pair for scenarios in sets for pair in enumerate(scenarios)):
            named = {one.no_worse_than for one in scenario.expectations}
            for job in scenario.jobs:
                if job.controller in self.judged[number]:
                    judged.append(_with_distances(job))
                elif job.controller in named and digest(job) not in self._rivals:
                    rivals[digest(job)] = job
        self._rivals.update(zip(rivals, self.runner.run([*rivals.values()]), strict=True))
        runs = iter(self.runner.run(judged, traces=traces))

        def run_of(job: Job, scenario: Scenario, number: int) -> Run:
            if job.controller in self.judged[number]:
                return _failed_if_cut_short(next(runs), job, scenario)
            run = self._rivals.get(digest(job), Run(job.controller, {}, error="it was not run"))
            return replace(run, case=job.case)

        for scenarios in sets:
            yield [
                Outcome(one, tuple(run_of(job, one, number) for job in one.jobs))
                for number, one in enumerate(scenarios)
            ]

    def trial(self, point: Point, outcomes: Sequence[Outcome]) -> Trial:
        """What the runs at a point come to."""
        scores: dict[str, list[Score]] = {one.name: [] for one in self.objectives}
        every, failures, reached, distances = dict[str, list[Margin]](), {}, 0.0, list[float]()
        notes, amiss = dict[str, list[tuple[int, int]]](), set[tuple[int, str]]()
        for number, outcome in enumerate(outcomes):
            others = {*(outcome.runs[miss.run].controller for miss in outcome.misses)}
            others |= {run.controller for run in outcome.failed}
            amiss |= {(number, name) for name in others - self.judged[number]}
            places = self.places(outcome.scenario, number)
            prefix = self._prefix(number)
            every |= {prefix + x: one for x, one in margins_of(outcome, number, places).items()}
            for position in places:
                run, job = outcome.runs[position], outcome.scenario.jobs[position]
                for note in run.notes:
                    notes.setdefault(note, []).append((number, position))
                if run.error is not None:
                    failures[number, position] = run.error
                    reached += _lasted(run) / float(job.duration)
                    continue
                distances += (x or 0 for name, x in run.metrics.items() if _DISTANCE in name)
                for name in (name for name in scores if name in run.metrics):
                    value = run.metrics[name]
                    value = float(value) if value is not None and math.isfinite(value) else None
                    scores[name].append(Score(value, (number, position)))
        distance = sum(distances) / (len(distances) or 1)
        margins = {name: its[0] for name, its in every.items()}
        untested = {
            name: some for name, its in every.items() if (some := [x for x in its if x.met is None])
        }
        return Trial(point, scores, margins, untested, failures, reached, distance, notes, amiss)


def _controllers(scenario: Scenario) -> list[str]:
    return [*dict.fromkeys(job.controller for job in scenario.jobs)]


def _reached_controllers(one: Scenario, other: Scenario) -> set[str]:
    digest = Identities().digest
    pairs = zip(one.jobs, other.jobs, strict=True)
    found = {a.controller for a, b in pairs if digest(a) != digest(b)}
    if not found:
        raise InputError(f"{one.name}: --vary changes none of its runs; leave this scenario out")
    return found


def _the_metric(
    name: str, known: Mapping[str, Sequence[Metric]], taken: Mapping[str, Objective]
) -> Metric:
    if name in taken:
        raise ValueError("this metric is named twice; keep one")
    if name not in known:
        raise ValueError(f"no metric {name!r}; {suggestion(name, known)}")
    if not known[name]:
        raise ValueError("this metric is n/a, since the runs lack its signals; name another")
    if len(units := sorted({metric.unit for metric in known[name]})) > 1:
        raise ValueError(f"the scenarios give it in {' and '.join(units)}; give it one `unit`")
    return known[name][0]


def _failed_if_cut_short(run: Run, job: Job, scenario: Scenario) -> Run:
    """The totals of a run that an FMU ended cover less time, which a search would exploit."""
    expected = (x.metric for x in scenario.expectations if x.controller in ("*", job.controller))
    cause = "" if STOP_TIME in expected else cut_short(run.firings, float(job.duration))
    return replace(run, error=cause) if cause and run.error is None else run


def _lasted(run: Run) -> float:
    if run.stopped:
        return run.stopped.time
    return max(float(run.trace.time[-1]), 0.0) if run.trace else 0.0


def _with_distances(job: Job) -> Job:
    """A settling time is flat where a run never settles, or never leaves its band. This is not."""
    more = {}
    for name, metric in job.metrics.items():
        if metric.tracking and (measure := metric.compute):
            way = replace(measure.to_unit, scale=1 / (metric.tracking.band or 1), offset=0.0)
            distance = replace(measure, function=mean_abs_error, to_unit=way, caveat="")
            more[_DISTANCE + name] = Metric("", distance)
    return replace(job, metrics={**job.metrics, **more}) if more else job
