"""`cosim.tune`."""

from collections.abc import Iterator, Sequence
from typing import Any

from cosim.errors import InputError
from cosim.report.text import counted
from cosim.scenario.loader import LoadedScenario
from cosim.studies import showing
from cosim.studies.loop import Search
from cosim.studies.options import StudyOptions, as_list
from cosim.studies.runner import Runner
from cosim.studies.space import read_space
from cosim.studies.study import claim
from cosim.studies.trials import Experiment, Trial
from cosim.studies.tuning import luck
from cosim.studies.tuning.preference import Preference
from cosim.studies.tuning.study import Tuning


def tune(
    scenarios: Any,
    *,
    vary: Any,
    minimise: str | Sequence[str] = (),
    maximise: str | Sequence[str] = (),
    combine: str = "worst",
    **options: Any,
) -> Tuning:
    """Search for the values that do best in some scenarios, and meet what these expect and require.

    Args:
        scenarios: One as for `cosim.run`, or a list of them.
        vary: The range of each path: ``{"controllers.pi.options.gain": "50..800"}``.
        minimise: A metric, or a list. With `maximise`, there may be two objectives in all.
        maximise: Likewise. Without any objective, the least margin is made wide.
        combine: How the runs of a trial make one value: ``worst`` or ``mean``.
        options: `runs` (the budget), `seed`, `out` (a folder to write to, and to resume from), and
            `plant`, `controllers`, `overrides`, `jobs`, `cluster`, `progress` and `in_process`
            as for `cosim.run`.
    """
    given = StudyOptions(**options)
    loaded = given.load(scenarios)
    space = read_space(vary, loaded)
    claim(given, loaded)
    with Runner("tune", given) as runner:
        experiment = Experiment(loaded, space, runner)
        experiment.set_objectives(as_list(minimise), as_list(maximise))
        preference = Preference(experiment.objectives, combine)
        if not (experiment.objectives or experiment.constraints):
            raise InputError(
                "there is nothing to aim at; add --minimise or --maximise, and a metric"
            )
        search = Search(experiment, given.runs, given.seed)
        search.begin(corners=False)
        search.pursue(preference.aims())
        tuning = _concluded(search, preference, given.seed)
    tuning.save(given)
    return tuning


def _concluded(search: Search, preference: Preference, seed: int) -> Tuning:
    experiment, trials = search.experiment, search.trials
    space, own = experiment.space, experiment.scenarios
    before = experiment.trial((), next(experiment.outcomes([own])))
    winner = preference.best(trials, before)
    tuned = experiment.bound(winner.point)
    nudged = (luck.nudged_trials(experiment, one) for one in (own, tuned))
    gain = luck.judged(preference, [before, *next(nudged)], [winner, *next(nudged)])
    place = preference.telling_place(winner) or (0, experiment.places(tuned[0], 0)[0])
    # Where a varied path was swept, the scenario's own runs are other ones.
    # "after" is first, so that it has the same colour in every study.
    compared: dict[str, Sequence[LoadedScenario]] = {"after": tuned}
    compared |= {"before": own} if own[place[0]].swept == tuned[place[0]].swept else {}
    traced = {name: experiment.traced(scenarios, place) for name, scenarios in compared.items()}
    objectives = {x.name: preference.column(x, trials) for x in preference.objectives}
    return Tuning(
        values=space.values(winner.point),
        runs=search.runs,
        seed=seed,
        space=space,
        best=experiment.as_judged(winner, 0),
        others=tuned[1:],
        columns=showing.trial_columns(space, trials, experiment.size, objectives),
        notes=(
            *search.notes(),
            *_notes(experiment, trials, winner),
            *experiment.notes(winner, trials),
        ),
        names=experiment.names,
        preference=preference,
        tried=trials,
        before=before,
        after=winner,
        gain=gain,
        traced=traced,
        traced_label=experiment.label(place, tuned),
    )


def _notes(experiment: Experiment, trials: Sequence[Trial], winner: Trial) -> Iterator[str]:
    if failed := [trial for trial in trials if trial.failures]:
        error = next(iter(failed[0].failures.values()))
        yield f"{len(failed):,} of {counted(len(trials), 'trial')} failed, the first so: {error}"
    for name, scores in winner.scores.items():
        if not winner.failures and (lacking := experiment.size - len(scores)):
            yield f"{name} leaves out {counted(lacking, 'run')} of each trial, where it is n/a"
    for one, value in zip(experiment.space, winner.point, strict=True):
        if value in (one.low, one.high):
            yield f"{one.path} is at an end of its range; a wider one may do better"
