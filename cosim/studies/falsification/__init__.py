"""`cosim.falsify`."""

import functools
from collections.abc import Sequence
from typing import Any

from cosim.errors import InputError
from cosim.studies import showing
from cosim.studies.falsification.extremes import (
    by_margin,
    by_metric,
    extreme_column,
    of_constraint,
    of_metric,
    worst,
)
from cosim.studies.falsification.study import Falsification
from cosim.studies.loop import Aim, Search
from cosim.studies.options import StudyOptions, as_list
from cosim.studies.runner import Runner
from cosim.studies.space import read_space
from cosim.studies.study import claim
from cosim.studies.trials import Experiment


def falsify(
    scenarios: Any,
    *,
    vary: Any,
    minimise: str | Sequence[str] = (),
    maximise: str | Sequence[str] = (),
    **options: Any,
) -> Falsification:
    """Search for the values at which some scenarios come nearest to missing what they require.

    Args:
        scenarios: One as for `cosim.run`, or a list of them.
        vary: The range of each path: ``{"inputs.ambient_temperature": "-20..5 degC"}``.
        minimise: A metric whose lowest value is sought in place of the least margin, or a list.
        maximise: Likewise, for the highest.
        options: `runs` (the budget), `seed`, `out` (a folder to write to, and to resume from), and
            `plant`, `controllers`, `overrides`, `jobs`, `cluster`, `progress` and `in_process`
            as for `cosim.run`.
    """
    given = StudyOptions(**options)
    loaded = given.load(scenarios)
    space = read_space(vary, loaded)
    claim(given, loaded)
    with Runner("falsify", given) as runner:
        experiment = Experiment(loaded, space, runner)
        experiment.set_objectives(as_list(minimise), as_list(maximise))
        if not (experiment.objectives or experiment.constraints):
            raise InputError(
                "there is nothing to falsify; add `requirements` or `expect` to the scenario, or "
                "name a metric with --maximise or --minimise"
            )
        search = Search(experiment, given.runs, given.seed)
        search.begin(corners=True)
        aims: list[Aim] = [functools.partial(by_metric, x) for x in experiment.objectives]
        search.pursue(aims or [functools.partial(by_margin, x) for x in experiment.constraints])
        found = _concluded(search, given.seed)
    found.save(given)
    return found


def _concluded(search: Search, seed: int) -> Falsification:
    experiment, trials = search.experiment, search.trials
    metrics = {one.name: of_metric(one, search) for one in experiment.objectives}
    constraints = {name: of_constraint(name, search) for name in experiment.constraints}
    trial, place = worst(metrics, constraints, trials, experiment.objectives)
    scenarios = experiment.bound(trial.point)
    place = place or (0, experiment.places(scenarios[0], 0)[0])
    objectives = {one.name: extreme_column(one, trials) for one in experiment.objectives}
    traced = experiment.traced(scenarios, place)
    return Falsification(
        values=experiment.space.values(trial.point),
        runs=search.runs,
        seed=seed,
        space=experiment.space,
        best=experiment.as_judged(trial, place[0]),
        others=[one for number, one in enumerate(scenarios) if number != place[0]],
        columns=showing.trial_columns(experiment.space, trials, experiment.size, objectives),
        notes=(*search.notes(), *experiment.notes(trial, trials)),
        names=experiment.names,
        objectives=experiment.objectives,
        tried=trials,
        worst=trial,
        metrics=metrics,
        constraints=constraints,
        traced=traced,
        traced_label=experiment.label(place, scenarios),
    )
