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

from cosim.identify.dataset import Dataset, Extremes, Trip
from cosim.identify.lags import Bank, LagModel
from cosim.identify.selection import Blends, best_weights
from cosim.identify.splits import inner_folds
from cosim.trace import Array
from cosim.units import conversion

SPACING = 2.2  # from one time constant to the next
INSTANT = 200.0  # the rate of a lag that arrives within one step
MOST_LAGS = 9  # plain ones, and as many gated; a long trip spreads them wider
MOST_ROWS = 12_000  # of more samples, every n-th is scored; all are simulated
MOST_MIXED_SOURCES = 4  # of more, the gate mixes none in a blend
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
    weights, error = best_weights(grams, counts, blends)
    weights = weights.reshape(state_count, lag_count, -1)
    drive_weights, start_weights = np.split(weights, [len(bank.pairs)], axis=2)
    return LagModel(bank, state_range, drive_weights, start_weights), error


def _bank(data: Dataset, gate: int, paired: bool) -> Bank:
    """Time constants from one step to the longest trip and beyond, each plain and gated."""
    longest = max(map(len, data.trips))
    count = min(int(np.log(2 * longest) / np.log(SPACING)) + 1, MOST_LAGS)
    spacing = max(SPACING, longest ** (1 / (MOST_LAGS - 1)))
    rates = spacing ** -np.arange(count, dtype=float)
    size = len(data.inputs)
    held, share = range(1 + size, 1 + 2 * size), 1 + 2 * size
    pairs = [(first, factor) for first in (0, share) for factor in range(1 + size)]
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
        coarse = coarse if len(data.inputs) <= MOST_PAIRED_INPUTS else coarse[1:2]
        bank = Bank(fine.input_range, gate, fine.rates[coarse], fine.gated[coarse], fine.pairs)
        rows, _ = _responses(bank, state_range, trips)
        gram = rows.T @ rows / len(rows)
        gram += 1e-6 * np.eye(len(gram))
        terms, crossed = gram[:-state_count, :-state_count], gram[:-state_count, -state_count:]
        explained = (crossed * np.linalg.solve(terms, crossed)).sum(axis=0)
        return float(np.log(gram.diagonal()[-state_count:] - explained).sum())

    return min(np.flatnonzero(data.input_range().varies).tolist() or [0], key=error)


def _responses(bank: Bank, state_range: Extremes, trips: Sequence[Trip]) -> tuple[Array, list[int]]:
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


def _blends(data: Dataset, bank: Bank, state: int) -> Blends:
    """The lags that go from a state's own start to something that it can settle to.

    The plainest model has only ungated lags towards the state's sources. The others may also go to
    either end of its range, and to two sources that the gate mixes, as a flow of air does.
    """
    sources = _sources(data, state)
    nothing, constant = np.zeros(1 + len(data.inputs)), np.eye(1 + len(data.inputs))[0]
    targets = [(source, nothing) for source in (*sources, nothing, constant)]
    if len(sources) <= MOST_MIXED_SOURCES:
        targets += [(shut, open_ - shut) for shut, open_ in itertools.permutations(sources, 2)]
    one_lag = np.zeros((len(bank.pairs) + 1 + len(data.states), len(targets)))
    one_lag[: 2 * len(nothing)] = np.transpose([np.concatenate(target) for target in targets])
    one_lag[len(bank.pairs) + 1 + state] = 1.0
    terms = sparse.block_diag([sparse.coo_array(one_lag)] * len(bank.rates), format="csc")
    plain = np.outer(~bank.gated, np.arange(len(targets)) < (len(sources) or 2))
    return Blends(sparse.csc_array(terms), plain.ravel())


def _sources(data: Dataset, state: int) -> list[Array]:
    """The inputs of a state's own kind, on its scale, as weights on 1 and the scaled inputs.

    For a temperature these are the temperatures. ColumnRoles without a unit count as one kind,
    which those with a unit only in their name may share: vent_degC can warm head.
    """
    inputs, states = data.input_range(), data.state_range()
    own = data.states[state]
    constant, *identity = np.eye(1 + len(data.inputs))
    sources = []
    for index, variable in enumerate(data.inputs):
        alike = variable.measure.dimension == own.measure.dimension
        if alike or not (variable.declared or own.declared or (variable.unit and own.unit)):
            convert = conversion(variable.measure if alike else own.measure, own.measure)
            offset = convert(inputs.low[index]) - states.low[state]
            slope = convert.scale * inputs.span[index]
            sources.append((offset * constant + slope * identity[index]) / states.span[state])
    return sources
