"""`cosim.calibrate`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np

from cosim.errors import InputError, Problems
from cosim.report.sweep import TidyColumn
from cosim.scenario.loader import LoadedScenario
from cosim.studies.calibration import notes
from cosim.studies.calibration.columns import ColumnReader, pairs_of
from cosim.studies.calibration.driving import Driving
from cosim.studies.calibration.estimates import Estimate, estimates_of
from cosim.studies.calibration.fitting import BudgetSpentError, Fitter, NoStartError, Verdict
from cosim.studies.calibration.measurements import read_measurements
from cosim.studies.calibration.predicting import Prediction, Predictor
from cosim.studies.calibration.replays import Replay, make_replays
from cosim.studies.calibration.residuals import Observations, Weighting
from cosim.studies.calibration.result import Calibration
from cosim.studies.calibration.scores import comparisons_of
from cosim.studies.calibration.settling import steady_timing
from cosim.studies.calibration.trials import Trials
from cosim.studies.options import MOST_RUNS, StudyOptions, as_list
from cosim.studies.ranges import read_ranges
from cosim.studies.runner import Runner
from cosim.studies.space import Point, Space, read_space
from cosim.studies.study import claim
from cosim.tables.settings import SETTINGS
from cosim.units import parse_time

JACOBIANS = 200
"""The default budget pays for so many."""


def calibrate(
    scenarios: Any,
    *,
    to: Any = None,
    match: Any = None,
    vary: Any = None,
    drive: Any = None,
    hold_out: Any = None,
    group: str | None = None,
    steady: bool = False,
    window: str | None = None,
    between: str | None = None,
    **keywords: Any,
) -> Calibration:
    """Fit values of a scenario to measurements. With nothing to vary, only compare.

    Bad input raises `InputError` before the search. A fit that is not to be trusted raises nothing:
    look at its `verdict`.

    Args:
        scenarios: One for all measurements, or one for each file, as `cosim.run` takes it.
        to: The file or the files of the measurements.
        match: The column of each signal to compare, as a dict or as ``SIGNAL=COLUMN``. By default,
            every column with the name of a signal that the run computes.
        vary: The paths to fit with their ranges, as a dict or as ``PATH=LOW..HIGH``.
        drive: The column of each input that a measurement drives, and of each path that takes a
            column's first value. A column with an input's name needs no entry.
        hold_out: What is scored and not fitted: files, ``COLUMN=A,B`` or ``COLUMN=LOW..HIGH``.
        group: The column that tells the trips of one file apart.
        steady: Whether each row is a steady point.
        window: The part of each measurement to compare, as in ``2 min..30 min``.
        between: What a driving column does between two rows: ``hold`` or ``linear``.
        keywords: Those of every study, such as `runs`, `out` and `jobs`, and of `read_table`.
    """
    own = {one.name for one in fields(StudyOptions)}
    options = StudyOptions(**{key: x for key, x in keywords.items() if key in own})
    settings = {key: x for key, x in keywords.items() if key not in own}
    loaded = options.load(scenarios)
    measurements = read_measurements(as_list(to), as_list(hold_out), group, steady, settings)
    keys = {key: _plain(x) for key, x in settings.items() if key in SETTINGS} | {"between": between}
    driving = Driving(
        {x.removeprefix("inputs."): column for x, column in pairs_of(drive, "--drive").items()},
        [one.path for one in read_ranges(vary)],
        {one.table.path.resolve() for one in measurements},
        {key: x for key, x in keys.items() if x is not None},
        ColumnReader(),
    )
    matches = pairs_of(match, "--match")
    replays = make_replays(loaded, measurements, matches, driving, _window(window, steady))
    fitted = [one for one in replays if not one.measurement.is_held_out]
    space = _space(vary, [*{x.measurement.file: x.scenario for x in replays}.values()], fitted)
    claim(options, [*loaded, replays[0].scenario])
    with Runner("calibrate", options, _budget(options, space, len(fitted) or 1)) as runner:
        first = loaded[0].bind(replays[0].conditions)
        found = _calibrated(Predictor(replays, space, runner), space, runner, first, options.seed)
    said = *driving.reader.notes, *found.notes, *runner.notes
    point = [*found.values.values()]
    firsts = {one.measurement.file: one.scenario for one in reversed(replays)}
    others = [space.bind(firsts[at], point) for at in range(1, len(loaded)) if at in firsts]
    found = replace(found, notes=tuple(dict.fromkeys(said)), others=others)
    found.save(options)
    return found


def _plain(setting: Any) -> Any:
    return [*setting] if isinstance(setting, tuple) else setting


def _window(given: str | None, steady: bool) -> tuple[float, float]:
    if given is None:
        return -math.inf, math.inf
    problems, ends = Problems(), [0.0, math.inf]
    with problems.at(f"--window {given}"):
        if steady:
            raise ValueError("a steady point has no times; leave this out")
        texts = (given or "..").split("..")
        ends = [float(parse_time(a)) if a.strip() else b for a, b in zip(texts, ends, strict=False)]
        if len(texts) != 2 or not 0 <= ends[0] < ends[1]:
            raise ValueError("this is no span of time; write one such as '2 min..30 min' or '60..'")
    problems.raise_any()
    return ends[0], ends[1]


def _space(vary: Any, scenarios: Sequence[LoadedScenario], fitted: Sequence[Replay]) -> Space:
    space, problems = read_space(vary, scenarios), Problems()
    for one in space:
        if one.integer or one.path in ("duration", "sample_period", "step"):
            problems.add(f"--vary {one.path}", "a fit cannot follow this; try values with --set")
    samples = sum(len(part.values) for one in fitted for part in one.measured)
    if len(space) and samples < len(space):
        cause = f"{len(space)} values cannot be fitted to {samples} measured ones"
        problems.add("--vary", f"{cause}; vary fewer, or hold out less")
    problems.raise_any()
    return space


def _budget(options: StudyOptions, space: Space, measurements: int) -> int:
    if not len(space):
        return measurements
    jacobian = (len(space) + 1) * measurements
    if (
        budget := options.runs or min(JACOBIANS * jacobian, MOST_RUNS)
    ) < jacobian + 2 * measurements:
        raise InputError(
            f"--runs {budget}: one step of this fit takes {jacobian + 2 * measurements:,} runs, "
            f"and most take five or more; give about {20 * jacobian:,}, or leave it out"
        )
    return budget


def _calibrated(
    predictor: Predictor, space: Space, runner: Runner, first: LoadedScenario, seed: int
) -> Calibration:
    """Search if there is anything to vary, and then score every measurement."""
    search = _search(Trials(predictor, space), space, seed) if len(space) else _Search()
    runs, said = runner.spent, [*search.notes]
    if 4 * predictor.lengthened > runs:
        repeated = f"{predictor.lengthened:,} runs were repeated to settle"
        said.append(f"{repeated}; a longer `duration` would be quicker")
    before = after = _finely(predictor, search.point or None)
    if (factor := predictor.lasted[0]) > 1:
        first = first.bind(steady_timing(predictor.replays[0].scenario.jobs[0], factor))
    if search.point:
        [before] = predictor.predict([None], range(len(after)), budgeted=False)
    replays = predictor.replays
    errors = {one.measurement.name: x.error for one, x in zip(replays, after, strict=True)}
    found = Calibration(
        verdict=search.verdict,
        estimates=search.estimates,
        lost=search.lost,
        columns=search.columns,
        values=space.values(search.point),
        runs=runs or runner.spent,
        seed=seed,
        space=space,
        best=space.bind(first, search.point),
        comparisons=tuple(comparisons_of(replays, before, after)),
        failures={name: error for name, error in errors.items() if error},
        steady=replays[0].is_steady,
        compared={x: column for one in replays for x, column in one.compared.items()},
        driven={x: column for one in replays for x, column in one.driven.items()},
    )
    return replace(found, notes=(*said, *notes.of_scores(found, after)))


class _Search(NamedTuple):
    """What a search has found. Its defaults are those of a comparison alone."""

    point: Point = ()
    verdict: Verdict = "compared"
    estimates: Mapping[str, Estimate] = {}
    lost: tuple[str, ...] = ()
    columns: Mapping[str, TidyColumn] = {"trial": TidyColumn(np.empty(0))}
    notes: Sequence[str] = ()


def _search(trials: Trials, space: Space, seed: int) -> _Search:
    fitter = Fitter(trials.evaluate, trials.refine, trials.observed, space.variations, seed)
    try:
        solution = fitter.fit(fitter.first_start(np.array(space.start)), trials.check_effects)
    except (NoStartError, BudgetSpentError):
        raise trials.no_start() from None
    weighting = Weighting(trials.observed, solution.residuals)
    return _Search(
        trials.point(solution.shares),
        solution.verdict,
        estimates_of(solution, space.variations),
        tuple(weighting.lost),
        trials.columns(),
        [*notes.of_search(solution, weighting, trials.errors)],
    )


def _finely(predictor: Predictor, point: Point | None) -> list[Prediction]:
    """Every measurement's prediction, from rows that are close enough."""
    every = range(len(predictor.replays))
    while True:
        [found] = predictor.predict([point], every, budgeted=False)
        sound = {at: one for at, one in enumerate(found) if one.blur}
        if not (sound and predictor.refine(sound, _noise(predictor.replays, sound))):
            return found


def _noise(replays: Sequence[Replay], found: Mapping[int, Prediction]) -> dict[str, float]:
    observed = Observations([part for at in found for part in replays[at].measured])
    simulated = np.concatenate([its for one in found.values() for its in one.values.values()])
    noise = Weighting(observed, simulated - observed.values).noise
    return dict(zip(observed.signals, noise, strict=True))
