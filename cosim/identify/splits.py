"""Ways to hold data out. None shuffles samples: neighbours in time would give each other away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cosim.errors import InputError
from cosim.identify.dataset import Dataset, Trip

FOLDS = 5
MOST_SINGLE_GROUPS = 12  # up to here each group is a fold of its own
FEWEST_GROUPS = 3
FEWEST_INNER_GROUPS = 8  # of fewer, one may be the only to show an effect, which then looks useless
GIVEN = 2  # the samples that a model is given at the start of a trip


@dataclass(frozen=True)
class Fold:
    """Data to train on, and trips to score, each from one of its samples to its end."""

    training: Dataset
    tests: Sequence[tuple[Trip, int]]


def group_split(data: Dataset) -> list[Fold]:
    """Hold out each group in turn, or a fifth of them if there are many."""
    groups = data.groups
    if len(groups) < 2:
        raise InputError(
            f"{groups[0]}: the only group cannot be held out; give more files, name the trips "
            "with --group, or use --split time"
        )
    parts = _parts(groups, len(groups) if len(groups) <= MOST_SINGLE_GROUPS else FOLDS)
    return [
        Fold(
            data.only([trip for trip in data.trips if parts[trip.group] != part]),
            [(trip, GIVEN) for trip in data.trips if parts[trip.group] == part],
        )
        for part in sorted(set(parts.values()))
    ]


def time_series_group_split(data: Dataset) -> list[Fold]:
    """The paper's split: train on the first 1, 2, ... sixths of every trip, test on the next."""
    folds = []
    for part in range(1, FOLDS + 1):
        training, tests = [], []
        for trip in data.trips:
            cut, end = (
                GIVEN + 1 + (len(trip) - GIVEN - 1) * sixths // (FOLDS + 1)
                for sixths in (part, part + 1)
            )
            training.append(trip.first(cut))
            tests += [(trip.first(end), cut)] if end > cut else []
        folds += [Fold(data.only(training), tests)] if tests else []
    return folds


def inner_folds(data: Dataset, trip_of_row: Sequence[int]) -> NDArray[np.int64]:
    """A fold for each row of a fit: by group if there are enough, or else by stretch of time."""
    if len(data.groups) >= FEWEST_INNER_GROUPS:
        parts = _parts(data.groups, FOLDS)
        return np.array([parts[data.trips[trip].group] for trip in trip_of_row])
    # Two stretches for each fold, so that no fold lacks a whole phase of the record.
    return np.arange(len(trip_of_row)) * 2 * FOLDS // len(trip_of_row) % FOLDS


def _parts(groups: Sequence[str], count: int) -> dict[str, int]:
    return {group: index % count for index, group in enumerate(groups)}
