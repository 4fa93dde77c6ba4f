"""Decides whether a run stands, or how it is to be repeated."""

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from cosim.errors import SimulationError
from cosim.plan import Job, Plant
from cosim.simulation.coupling.comparison import Comparison, compare, judged_share
from cosim.simulation.coupling.coupler import Coupler
from cosim.simulation.coupling.effort import NOTICEABLE, Effort
from cosim.simulation.coupling.findings import Findings, Guide, Kink
from cosim.simulation.coupling.network import network_of
from cosim.simulation.coupling.pace import MOST_STEPS, TooFineError
from cosim.simulation.coupling.rollback import FalseStateError
from cosim.simulation.coupling.sources import DivergenceError
from cosim.workers.worker import announce

MOST_RATIO = 8
MOST_RETRIES = 3
"""After a failure that the coupling may have caused."""
LENIENCE = 10
"""An error that shorter steps do not reduce gives a note up to so many times the tolerance."""
OF_SOLVER = 1000
"""The coarse gap that a solver may cause, over its tolerance: ten times that of a signal's size."""
MOST_NOISE = 0.05
DIVERGED = 1 / 3
"""The share of its range by which half of a plant's own step may change a signal."""
FIRST_RATIO = 3
"""With 2, errors of two orders that cancel in the first run would too often go unseen."""
NEAR = 0.3
"""Runs that are further apart show no order of convergence."""
SLIGHT = 0.1
"""Sags that add up to less of an output's range are not those of a plant that is too quick."""
DRIFT, TIGHT = 30, 1e-11
"""A gap of so many tolerances, and times the first run's own estimate, is of errors that add up, as
in a thermostat's phase. Those of the plants' solvers do too, which then get this tolerance."""
MARGIN = 1.5
"""On an estimate from an observed order of convergence."""


class OutOfReachError(SimulationError):
    """Repeats cannot meet the tolerance, so a finer retry would not either."""


class Verdict(NamedTuple):
    """On a run that stands."""

    error: float | None
    notes: tuple[str, ...] = ()


UNCOUPLED = Verdict(None)
Replay = Callable[[Guide], Findings]
"""Runs the plants again by themselves, on the commands of the latest run."""


def from_within(findings: Findings, tolerance: float) -> Verdict | None:
    """On a run that needs no other to stand: it is calm, has no jumps, and a small estimate."""
    error = _worst(_inside_errors(findings))
    stands = findings.inside.is_calm and not findings.bracket and error <= tolerance
    return Verdict(error) if stands and not _keeps_switching(findings) else None


def _keeps_switching(findings: Findings) -> bool:
    """Then each switch starts from where the one before has left off, and their errors add up."""
    return len(findings.history.switches) > 1


def has_unseen_steps(job: Job) -> bool:
    """Whether only another run can show what a coupled plant's own step costs."""
    plants = network.plants if (network := network_of(job)) else ()
    return any(one.step and (one.step_is_free or not one.fixed_step) for one in plants)


class Refinement:
    """The runs of one job so far. Each repeat divides every step of the run before by a ratio."""

    def __init__(self, job: Job) -> None:
        self._job, self._tolerance = job, job.coupling or math.inf
        self.guide = Guide()
        self._latest: Findings | None = None
        self._gaps: list[tuple[int, float]] = []
        """For each repeat, its ratio and how far it was from the run before."""
        self._retries, self._effort = 0, Effort(job.timeout)
        self._is_trial = False
        self._trial: Findings | None = None
        """The run in which plants' own steps were halved, only to see what they cost."""
        self._is_tight: bool | None = None
        """Whether the solvers have the tolerance `TIGHT`, once that has been tried."""
        self._proven: Verdict | None = None
        """On steps that have stood a comparison with others."""

    def for_closer_readings(self) -> "Refinement":
        """These only add steps. So those that are proven stay, and so does their verdict."""
        return self if self._proven else Refinement(self._job)

    def unjudged(self) -> "Refinement":
        """A copy for a run with the same steps, whose results will not be used."""
        twin = copy.copy(self)
        twin._proven, twin._gaps = UNCOUPLED, [*self._gaps]
        return twin

    def changes(self, job: Job) -> dict[str, Any]:
        """The fields in which the next run differs from a job."""
        is_changed = self.guide.fineness > 1 or self._is_tight
        return {"plants": tuple(map(self._refined, job.plants))} if is_changed else {}

    def _refined(self, plant: Plant) -> Plant:
        if self._is_tight and _has_default_solver(plant):
            plant = replace(plant, fmu=replace(plant.fmu, tolerance=TIGHT))
        parts = self.guide.fineness if plant.step_is_free else 1
        parts *= 2 if self._is_trial and not plant.fixed_step else 1
        while plant.step and plant.grain and parts > 1 and plant.step / parts % plant.grain:
            parts -= 1
        return replace(plant, step=plant.step / parts) if plant.step else plant

    def retries(self, coupler: Coupler, error: BaseException) -> bool:
        """Whether to try again after a failure, since the coupling may have caused it."""
        if self._is_trial:
            self._is_trial = False
            return True
        if self._is_tight and not isinstance(error, TooFineError | OutOfReachError):
            self._start_anew(is_tight=False)
            return True
        if self._retries == MOST_RETRIES:
            return False
        if self.guide.trusts_states and isinstance(error, FalseStateError):
            self.guide = replace(self.guide, trusts_states=False)
            return True
        if not coupler.has_stepped and (
            tried := [n for n, x in self.guide.responses.items() if isinstance(x, bytes)]
        ):
            self.guide = replace(self.guide, responses=dict.fromkeys(tried, False))
            return True
        if isinstance(error, DivergenceError):
            if not any(plant.step_is_free for plant in self._job.plants):
                return False
        elif isinstance(error, TooFineError | OutOfReachError):
            return False
        elif not coupler.is_shaken:  # and yet an input may have changed too late within one step
            guide = None if self.guide.steps else coupler.guide_past_failure()
            self.guide = guide or self.guide
            return guide is not None
        self._retries += 1
        self._latest, self._gaps, self._proven = None, [], None
        self._repeat(coupler.guide(), MOST_RATIO, scales={})
        return True

    def verdict(self, findings: Findings, replay: Replay | None = None) -> Verdict | None:
        """None if the run has to be repeated. Raises if that would not help."""
        verdict = self._proven or self._judged(findings, replay)
        self._proven = verdict if self._gaps else None
        return verdict

    def _judged(self, findings: Findings, replay: Replay | None) -> Verdict | None:
        job, tolerance = self._job, self._tolerance
        self._effort.add(findings.steps)
        if self._is_trial:
            self._is_trial, self._trial = False, findings
            return None
        before, self._latest = self._latest, findings
        if before is None:
            if not has_unseen_steps(job) and (verdict := from_within(findings, tolerance)):
                return verdict
            if _keeps_switching(findings) and self._can_tighten(findings):
                self._start_anew(is_tight=True)
                return None
            self._is_trial = any(not one.fixed_step for one in job.plants if one.step)
            self._announce(_inside_errors(findings), FIRST_RATIO)
            self._repeat(findings.guide, FIRST_RATIO)
            return None
        comparison = compare(before.history, findings.history, findings.bracket)
        if findings.went_back and _worst(comparison.gaps) > NEAR:  # saving may have done harm
            self._latest, self.guide = before, replace(self.guide, trusts_states=False)
            return None
        ratio = self.guide.ratio
        self._gaps.append((ratio, _worst(comparison.gaps)))
        order = 1 if findings.bracket else self._order(before, findings)
        is_closing_in = _worst(_lateness(before.guide.kinks)) > tolerance
        order = 1 if is_closing_in else order
        share = MARGIN / (ratio**order - 1)
        if not findings.bracket:  # jumps are late by chance, and so need the margin at any order
            share = min(share, 1 / (ratio - 1))
        errors = {x: share * gap + comparison.timing[x] for x, gap in comparison.gaps.items()}
        for kink in findings.guide.kinks:  # two runs may be late alike
            error = kink.error / judged_share(findings.history, kink.output)
            errors[kink.output] = max(errors[kink.output], error)
        if _worst(errors) <= tolerance:
            return self._with_own_steps(findings, errors)
        ratio = self._ratio(order if findings.bracket or self._shows_order else 2)
        if comparison.other_commands and len(self._gaps) == 1:
            ratio = 2  # A cheap repeat tells whether the controllers will ever decide alike.
        late = math.ceil(_worst(comparison.timing) / tolerance)  # which falls only with the step
        ratio = max(2 if is_closing_in else ratio, min(late, MOST_RATIO))
        ratio = max(min(ratio, MOST_STEPS // (findings.steps + 1)), 2)
        needed = findings.steps * ratio
        if (
            len(self._gaps) > 1
            and not (findings.bracket or is_closing_in)
            and self._gaps[-1][1] < NEAR
        ):
            needed = max(
                needed, int(findings.steps * (_worst(errors) / tolerance) ** (1 / order) / 2)
            )
        if verdict := self._giving_up(findings, comparison, errors, needed, replay):
            return verdict
        self._announce(errors, ratio)
        expected = max(_worst(_inside_errors(before)), tolerance)
        if self._gaps[-1][1] > DRIFT * expected and self._can_tighten(before):
            self._start_anew(is_tight=True)
            return None
        calm = 0.0 if job.warm_up else comparison.alike_until - float(job.step)
        self._repeat(_sparing(findings.guide, calm, ratio), ratio)
        return None

    def _can_tighten(self, findings: Findings) -> bool:
        may_help = findings.inside.solving > TIGHT and not findings.bracket
        has_any = any(map(_has_default_solver, self._job.plants))
        return self._is_tight is None and may_help and has_any

    def _start_anew(self, *, is_tight: bool) -> None:
        self._is_tight, self._latest, self._gaps, self._proven = is_tight, None, [], None
        self.guide, self._is_trial, self._trial = Guide(), False, None

    def _announce(self, errors: Mapping[str, float], ratio: int) -> None:
        if self._effort.spent * ratio > NOTICEABLE and errors:
            announce(f"repeating with {ratio} times the steps: {_listed(errors, math.inf)}")

    def _repeat(self, guide: Guide, ratio: int, **more: Any) -> None:
        self.guide = replace(guide, ratio=ratio, fineness=self.guide.fineness * ratio, **more)

    @property
    def _shows_order(self) -> bool:
        """Whether there are three runs, of which even the first is near the truth."""
        return len(self._gaps) > 1 and self._gaps[-2][1] < NEAR

    def _order(self, coarse: Findings, fine: Findings) -> float:
        """Of convergence: as three runs show it, or as the sags of two suggest; else the first."""
        if self._shows_order:
            (first, far), (second, near) = self._gaps[-2:]
            for order in 2, 1.75, 1.5, 1.25:
                if far * (1 - second**-order) >= 0.9 * near * (first**order - 1):
                    return order
        elif self._gaps[-1][1] < NEAR and any(fine.inside.sags.values()):
            deep = (item for item in fine.inside.sags.items() if item[1] > SLIGHT)
            fall = min((coarse.inside.sags[name] / sags for name, sags in deep), default=math.inf)
            most = 2 if self.guide.ratio <= FIRST_RATIO else 1.5  # a plant's solver may have less
            return min(1 + math.log(max(fall, 1), self.guide.ratio), most)
        return 1

    def _ratio(self, order: float) -> int:
        """One with which the next run should do."""
        ratio, gap = self._gaps[-1]
        error = gap / (ratio**order - 1)
        needed = (2 * error / self._tolerance) ** (1 / order)
        return min(max(math.ceil(needed), 2), MOST_RATIO)

    def _giving_up(
        self,
        findings: Findings,
        comparison: Comparison,
        errors: Mapping[str, float],
        needed: int,
        replay: Replay | None,
    ) -> Verdict | None:
        """A verdict or a failure, if repeats are in vain or too many steps are `needed`."""
        gaps = [gap for _, gap in self._gaps]
        is_chancy = findings.bracket or findings.guide.kinks  # then a gap can be small by luck
        earlier = gaps[-3 if is_chancy else -2 : -1]
        is_stuck = bool(earlier) and gaps[-1] > max(max(earlier) * 0.9, self._tolerance)
        is_stuck &= len(gaps) > 2 or comparison.coarse_gap <= self._tolerance
        is_last = needed > MOST_STEPS or len(gaps) == 12
        # If a run is fine by itself, repeats would only chase its solvers and its close calls.
        measured = findings._replace(kinks=())  # the gaps have shown what curves cost
        is_fine = from_within(measured, self._tolerance) is not None
        noise = min(OF_SOLVER * findings.inside.solving, MOST_NOISE) * is_fine
        if comparison.coarse_gap < noise:
            return _verdict(self._job, errors, "try a tighter `tolerance` for the plants' solvers")
        parting = comparison.parting if len(gaps) > 2 or is_fine else None
        if parting and (parting.gap <= self._tolerance or parting.coarse_gap < noise):
            time, signal, gap, _ = parting
            note = (
                f"the coupling error is known only up to {time:g} s: there {signal} is such a "
                "close call that it changes with the least difference in the plants"
            )
            return Verdict(gap, (note,))
        is_erratic = len(gaps) > 1 and gaps[-1] > max(gaps[-2] / 2, LENIENCE * self._tolerance)
        other = comparison.other_commands if is_erratic else None
        if other and replay and (verdict := self._on_its_commands(findings, replay, *other)):
            return verdict
        if (is_stuck or is_last) and comparison.coarse_gap <= LENIENCE * self._tolerance:
            why = (
                "shorter steps do not reduce it; try a tighter `tolerance` for the plants' solvers"
            )
            return _verdict(self._job, errors, why)
        solvers = "tighten the `tolerance` of the plants' solvers, " * (findings.inside.solving > 0)
        if is_last:
            raise OutOfReachError(
                f"the coupling does not converge: with {findings.steps:,} steps, "
                f"{_listed(errors, self._tolerance)}; shorten the run if the system is chaotic, "
                f"{solvers}raise coupling.tolerance, or join the plants that are tightly coupled "
                "in one FMU"
            )
        if self._effort.is_too_much(needed):
            raise OutOfReachError(
                f"the coupling needs {self._effort.total(needed):,.0f} s or more to meet its "
                f"tolerance: with {findings.steps:,} steps, {_listed(errors, self._tolerance)}; "
                f"set a longer `timeout`, {solvers}raise coupling.tolerance, shorten the run, join "
                "the plants that are tightly coupled in one FMU, or do without the check by "
                "`coupling: held`"
            )
        return None

    def _on_its_commands(
        self, findings: Findings, replay: Replay, time: float, signal: str
    ) -> Verdict | None:
        """Judge a run whose controllers never decide alike twice by what its plants were given."""
        if has_unseen_steps(self._job):
            return None
        finer = replay(replace(findings.guide, ratio=2, fineness=2 * self.guide.fineness))
        found = compare(findings.history, finer.history._replace(given={}), findings.bracket)
        errors = {name: 2 * gap + found.timing[name] for name, gap in found.gaps.items()}
        if _worst(errors) > MOST_NOISE:
            return None
        error, notes = _verdict(self._job, errors, "try a shorter `step`")
        note = (
            f"the coupling error is known only for this run's own commands: from {time:g} s on, "
            f"{signal} changes with the least difference in the plants"
        )
        return Verdict(error, (note, *notes))

    def _with_own_steps(self, findings: Findings, errors: Mapping[str, float]) -> Verdict:
        """Add the error that no repeat has shown, since plants prescribe their steps."""
        names = [x.name for x in self._job.plants if x.step and not x.step_is_free]
        if self._trial:
            gaps = compare(findings.history, self._trial.history, 0.0).gaps
            if wild := [name for name, gap in gaps.items() if gap > DIVERGED]:
                raise DivergenceError(wild, names)
            errors = {name: errors[name] + 2 * gap for name, gap in gaps.items()}
        held = [x for x in self._job.plants if x.fixed_step and not x.step_is_free]
        usual = float(self._job.warm_up + self._job.duration) / (findings.steps or 1)
        held += [x for x in self._job.plants if x.grain and 1.5 * x.grain > usual]
        if held:
            errors = {
                x: max(errors.get(x, 0), y) for x, y in {**errors, **findings.inside.errors}.items()
            }
        named = " and ".join(map(repr, dict.fromkeys([*names, *(x.name for x in held)])))
        return _verdict(self._job, errors, f"shorten the step of plant {named}")


def _has_default_solver(plant: Plant) -> bool:
    """Model Exchange tightens its own."""
    return plant.fmu.kind == "co_simulation" and plant.fmu.tolerance is None


def _inside_errors(findings: Findings) -> dict[str, float]:
    errors = dict(findings.inside.errors)
    for name, error in _lateness(findings.guide.kinks).items():
        errors[name] = errors.get(name, 0.0) + error
    for kink in findings.kinks:  # the error of a curve is a sag, which no probe happened to meet
        errors[kink.output] = max(errors.get(kink.output, 0.0), kink.error)
    return {name: error / judged_share(findings.history, name) for name, error in errors.items()}


def _lateness(kinks: Iterable[Kink]) -> dict[str, float]:
    """What thresholds add up to, by output."""
    sums = defaultdict[str, float](float)
    for kink in kinks:
        sums[kink.output] += kink.error
    return sums


def _sparing(guide: Guide, until: float, ratio: int) -> Guide:
    """One with which a repeat keeps the steps up to a time, instead of dividing them."""
    if not (early := [step for step in guide.steps if step[0] < until]):
        return guide
    kept = [(time, size * ratio) for time, size in early]
    return replace(guide, steps=[*kept, (until, early[-1][1]), *guide.steps[len(early) :]])


def _verdict(job: Job, errors: Mapping[str, float], why: str) -> Verdict:
    assert job.coupling
    if (worst := _worst(errors)) <= job.coupling:
        return Verdict(worst)
    return Verdict(
        worst, (f"the coupling misses its tolerance: {_listed(errors, job.coupling)}; {why}",)
    )


def _worst(errors: Mapping[str, float]) -> float:
    return float(max(errors.values(), default=0.0))


def _listed(errors: Mapping[str, float], tolerance: float) -> str:
    first, *others = sorted(errors, key=errors.__getitem__, reverse=True)[:4]
    more = "".join(f", {x} by {100 * errors[x]:.2g} %" for x in others if errors[x] > tolerance)
    return f"{first} may be off by {100 * errors[first]:.2g} % of its range{more}"
