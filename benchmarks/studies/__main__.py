"""Counts the runs that the studies need: `python -m benchmarks.studies`. It needs Optuna 5."""

import math
import statistics
from collections.abc import Iterator, Sequence
from typing import Any

import click
import numpy as np

import cosim
from benchmarks.studies.problems import Problem, falsifications, tunings
from cosim.studies.options import StudyOptions
from cosim.studies.runner import Runner
from cosim.studies.space import read_space
from cosim.studies.trials import Experiment, Trial
from scripts.study.pages import markdown

TUNING_SEEDS, OPTUNA_RUNS = range(5), 300
FALSIFYING_SEEDS, SAMPLES, VIOLATIONS = range(10), 3000, 6
FALSIFYING_RUNS = 70, 350


def optuna_best(problem: Problem, seed: int) -> float:
    """The best value that meets the constraints, by the default sampler as its best user has it.

    It gets what `tune` has: the start, log scales, the constraints' margins, and a slope where a
    run does not settle.
    """
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    options = StudyOptions(jobs=1)
    scenarios = options.load(problem.scenario)
    space, best = read_space(problem.vary, scenarios), math.inf
    experiment = Experiment(scenarios, space, Runner("optuna", options))
    experiment.set_objectives([problem.metric], [])

    def objective(asked: Any) -> float:
        nonlocal best
        point = tuple(asked.suggest_float(x.path, x.low, x.high, log=x.log) for x in space)
        trial = experiment.trial(point, next(experiment.outcomes([experiment.bound(point)])))
        for name in experiment.constraints:
            margin = trial.margins.get(name)
            asked.set_constraint(name, min(-margin.guide, 1e6) if margin else 1e6)
        cost = _cost(trial, problem.metric)
        best = best if trial.missed else min(best, cost)
        return min(cost, 1e4 + trial.distance) + 1e6 * len(trial.failures)

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial({one.path: one.present for one in space})
    study.optimize(objective, OPTUNA_RUNS // experiment.size)
    return best


def _cost(trial: Trial, metric: str) -> float:
    values = [math.inf if x.value is None else x.value for x in trial.scores[metric]]
    return math.inf if trial.failures else max(values)


def tuning_rows() -> Iterator[list[str]]:
    """The goal is the median of what Optuna reaches."""
    for name, problem in tunings().items():
        theirs = [optuna_best(problem, seed) for seed in TUNING_SEEDS]
        goal, needed, halfway = statistics.median(theirs), [], []
        click.echo(f"{name}: Optuna reaches {theirs}", err=True)
        for seed in TUNING_SEEDS:
            for runs in (OPTUNA_RUNS // 2, OPTUNA_RUNS):  # the larger begins with the same trials
                given: dict[str, Any] = {
                    "vary": problem.vary,
                    "minimise": problem.metric,
                    "seed": seed,
                }
                study = cosim.tune(problem.scenario, runs=runs, jobs=1, **given)
                met = study.trials[study.trials["status"] == "ok"]
                if len(reached := met["runs"][met[problem.metric] <= goal]):
                    break
            needed.append(min(reached, default=math.inf))
            halfway.append(met[problem.metric][met["runs"] <= OPTUNA_RUNS / 2].min())
        before = study.preference.value(study.before, study.preference.objectives[0])
        start = "not settled" if before is None else f"{before:.4g}"
        spreads = map(_spread, (theirs, halfway, needed))
        verdict = "met" if statistics.median(needed) <= OPTUNA_RUNS / 2 else "**missed**"
        yield [name, str(len(problem.vary)), start, *spreads, verdict]


def falsifying_rows() -> Iterator[list[str]]:
    """The bound is set so that a given number of random samples pass it."""
    for name, problem in falsifications().items():
        options = StudyOptions(jobs=1)
        scenarios = options.load(problem.scenario | {"metrics": {"peak": {"max": problem.metric}}})
        space, runner = read_space(problem.vary, scenarios), Runner("sampling", options)
        points = [*map(space.point, np.random.default_rng(0).random((SAMPLES, len(space))))]
        runs = runner.evaluate(space, scenarios, points)
        peaks = sorted(float(run.metrics["peak"] or 0) for (run,) in runs)
        bound = statistics.fmean(peaks[-VIOLATIONS - 1 : -VIOLATIONS + 1])
        unit = scenarios[0].metrics["peak"].unit.removeprefix("1")
        required = {"requirements": {"peak": {"never": f"{problem.metric} > {bound!r} {unit}"}}}
        needed = [_runs_to_violation(problem, required, seed) for seed in FALSIFYING_SEEDS]
        random = math.ceil(math.log(0.5) / math.log(1 - VIOLATIONS / SAMPLES))  # its median
        share = statistics.median(needed) / random
        verdict = f"1/{1 / share:.1f}, {'met' if share <= 0.2 else '**missed**'}"
        yield [name, str(len(space)), f"{bound:.4g} {unit}", str(random), _spread(needed), verdict]


def _runs_to_violation(problem: Problem, required: dict[str, Any], seed: int) -> float:
    """A larger budget begins with the same trials, so a small one is tried first."""
    for runs in FALSIFYING_RUNS:
        scenario = problem.scenario | required
        study = cosim.falsify(scenario, vary=problem.vary, runs=runs, seed=seed, jobs=1)
        if study.runs_to_violation:
            return study.runs_to_violation
    return math.inf


def _spread(values: Sequence[float]) -> str:
    ordered = sorted(math.inf if math.isnan(x) else x for x in values)
    median, least, most = (
        "none" if x == math.inf else f"{x:.4g}"
        for x in (statistics.median(ordered), ordered[0], ordered[-1])
    )
    return f"{median} ({least} to {most})"


PARTS = {
    "tune": (
        tuning_rows,
        ["Start", "Optuna at 300", "`tune` at 150", "Runs to Optuna's", "Target"],
    ),
    "falsify": (falsifying_rows, ["Bound", "Random", "`falsify`", "Share"]),
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts: Sequence[str]) -> None:
    """Print a table for each of the `parts`, or for both."""
    for rows, titles in (PARTS[part] for part in parts or PARTS):
        found = []
        for row in rows():
            click.echo(" | ".join(row), err=True)
            found.append(row)
        click.echo(markdown(["Problem", "Paths", *titles], found) + "\n")


if __name__ == "__main__":
    main()
