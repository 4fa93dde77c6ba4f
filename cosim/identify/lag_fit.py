"""Fits a sum of lags to whole free runs.

With the time constants fixed, a free run is linear in the weights. So the multi-step error is
minimised exactly, from the Gram matrix of the responses of all candidate lags, with no iteration
over the data and no local minima. A term is one such response: a lag with one drive, or a lag that
decays from one start value.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from cosim.identify.dataset import Array, Dataset, Range, Trip
from cosim.identify.lags import Bank, LagModel
from cosim.identify.selection import best_weights
from cosim.identify.splits import inner_folds
from cosim.units import any_unit, conversion

SPACING = 3.0  # from one time constant to the next
INSTANT = 200.0  # the rate of a lag that arrives within one step
MOST_LAGS = 10
MOST_ROWS = 12_000  # of more samples, every n-th is scored; all are simulated
MOST_PAIRED_INPUTS = 13  # more inputs are multiplied by the gate alone


def fit_lags(data: Dataset) -> tuple[LagModel, float]:
    """A model with its gate and size chosen from `data`, and its cross-validated, scaled error."""
    state_range = data.state_range()
    bank = _bank(data, _best_gate(data), paired=len(data.inputs) <= MOST_PAIRED_INPUTS)
    rows, trip_of_row = _responses(bank, state_range, data.trips)
    fold_of_row = inner_folds(data, trip_of_row)
    grams = [(part := rows[fold_of_row == fold]).T @ part for fold in np.unique(fold_of_row)]
    counts = np.unique(fold_of_row, return_counts=True)[1]
    state_count, lag_count = len(data.states), len(bank.rates)
    blends = [_blends(data, bank, state) for state in range(state_count)]
    weights, error = best_weights(grams, counts, blends, plain=~bank.gated)
    weights = weights.reshape(state_count, lag_count, -1)
    drive_weights, start_weights = np.split(weights, [len(bank.pairs)], axis=2)
    return LagModel(bank, state_range, drive_weights, start_weights), error


def _bank(data: Dataset, gate: int, paired: bool) -> Bank:
    """Time constants from one step to the longest trip and beyond, each plain and gated."""
    longest = max(map(len, data.trips))
    count = min(int(np.log(2 * longest) / np.log(SPACING)) + 1, MOST_LAGS)
    spacing = max(SPACING, longest ** (1 / MOST_LAGS))
    rates = spacing ** -np.arange(count, dtype=float)
    size = len(data.inputs)
    held, share = range(1 + size, 1 + 2 * size), 1 + 2 * size
    pairs = [(0, factor) for factor in (*range(1 + size), share)]
    pairs += [(factor, share) for factor in held]
    pairs += itertools.combinations_with_replacement(held, 2) if paired else []
    return Bank(
        data.input_range(),
        gate,
        rates=np.concatenate([[INSTANT], rates, rates]),
        gated=np.arange(1 + 2 * count) > count,
        pairs=np.array(pairs),
    )


def _best_gate(data: Dataset) -> int:
    """The input under which a coarse bank, fitted without constraints, leaves the least error."""
    trips = data.about(MOST_ROWS // 2).trips
    state_range, state_count = data.state_range(), len(data.states)

    def error(gate: int) -> float:
        fine = _bank(data, gate, paired=False)
        coarse = np.flatnonzero(fine.gated)[::2]
        bank = Bank(fine.input_range, gate, fine.rates[coarse], fine.gated[coarse], fine.pairs)
        rows, _ = _responses(bank, state_range, trips)
        gram = rows.T @ rows / len(rows)
        gram += 1e-6 * np.eye(len(gram))
        terms, crossed = gram[:-state_count, :-state_count], gram[:-state_count, -state_count:]
        explained = (crossed * np.linalg.solve(terms, crossed)).sum(axis=0)
        return float(np.log(gram.diagonal()[-state_count:] - explained).sum())

    return min(np.flatnonzero(data.input_range().varies).tolist() or [0], key=error)


def _responses(bank: Bank, state_range: Range, trips: Sequence[Trip]) -> tuple[Array, list[int]]:
    """A row for each scored sample, with every term and then the states; and each row's trip."""
    stride = 1 + sum(map(len, trips)) // MOST_ROWS
    rows, trip_of_row = [], []
    countdown = itertools.cycle(range(stride))
    for index, trip in enumerate(trips):
        states = state_range.scale(trip.states)
        start = np.concatenate([np.zeros(len(bank.pairs)), [1.0], states[0]])
        terms = np.tile(start, (len(bank.rates), 1))
        later = iter(states[1:])
        for shares, drives in bank.blocks(trip.inputs[:-1]):
            targets = np.pad(drives, ((0, 0), (0, 1 + len(states[0]))))
            for share, target, measured in zip(shares[..., None], targets, later, strict=False):
                terms += share * (target - terms)
                if next(countdown) == 0:
                    rows.append(np.concatenate([terms.ravel(), measured]))
                    trip_of_row.append(index)
    return np.array(rows), trip_of_row


def _blends(data: Dataset, bank: Bank, state: int) -> sparse.csc_array:
    """The lags that go from a state's own start to one of its sources, as columns of terms."""
    sources = _sources(data, state)
    one_lag = np.zeros((len(bank.pairs) + 1 + len(data.states), len(sources)))
    one_lag[: 1 + len(data.inputs)] = np.transpose(sources)
    one_lag[len(bank.pairs) + 1 + state] = 1.0
    return sparse.csc_array(sparse.block_diag([sparse.coo_array(one_lag)] * len(bank.rates)))


def _sources(data: Dataset, state: int) -> list[Array]:
    """What a state can settle to, as weights on 1 and the scaled inputs.

    These are the inputs of its own kind, such as temperatures for a temperature. Columns without
    a unit count as one kind. A state with no such input settles to the ends of its own range.
    """
    inputs, states = data.input_range(), data.state_range()
    unit = any_unit(data.states[state].unit or "?")
    constant, *identity = np.eye(1 + len(data.inputs))
    sources = []
    for index, variable in enumerate(data.inputs):
        if (own := any_unit(variable.unit or "?")).dimension == unit.dimension:
            convert = conversion(own, unit)
            offset = convert(inputs.low[index]) - states.low[state]
            slope = convert.scale * inputs.span[index]
            sources.append((offset * constant + slope * identity[index]) / states.span[state])
    return sources or [0 * constant, constant]
