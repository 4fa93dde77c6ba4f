"""How far noise moves a sum of weighted residuals, if they are correlated in time and by signal.

An estimate's error is such a sum: each residual, times its *influence* on that parameter.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct
from scipy.special import chdtri, stdtr, stdtrit

from cosim.studies.calibration.residuals import Observations
from cosim.trace import Array

LEVEL = 0.975
BANDS_IN_OCTAVE = 4
MOST_IN_BAND = 8
"""Cosines of one measurement that count as evidence. The many fast ones say little of a drift."""
BLOCKS = (32, 512)
"""Signals are compared by their sums over so many spans of time: the slow part, and the fast."""
FEWEST_GROUPS = 3
WHITE = 3
"""The odds, before the residuals are seen, that they are white."""
UNEVEN = 1.3
"""A ratio of variances that is seldom chance."""

Blocks = NDArray[np.intp]
"""For each sample, the number of its span of time."""


def half_widths(observed: Observations, residuals: Array, influence: Array, basis: Array) -> Array:
    """For each column of `influence`, that of its 95% interval.

    `basis` is orthonormal, and spans what the fit has taken out of the residuals.
    """
    slow, fast = (_blocks(observed, count) for count in BLOCKS)
    # Signals that err alike share what the fit takes out, so it takes more of each than it seems.
    echoes = np.sum(_cosines(observed, slow, residuals) ** 2, axis=1).clip(1)
    own = np.array(
        [
            np.maximum(
                _of_signal(observed, signal, residuals, influence, basis * np.sqrt(echo))
                * _unevenness(residuals[mask], influence[mask]),
                _sandwich(residuals[mask], influence[mask], basis[mask]),
            )
            for signal, mask, echo in zip(observed.signals, observed.masks, echoes, strict=True)
        ]
    )
    together = (
        np.einsum("sp,stp,tp->p", own, _between_signals(observed, x, residuals, influence), own)
        for x in (slow, fast)
    )
    widths = np.sqrt(np.maximum.reduce([*together, np.sum(own**2, axis=0) / 100]))
    return _with_groups(widths, observed, residuals, influence, basis)


def _of_signal(
    observed: Observations, signal: str, residuals: Array, influence: Array, basis: Array
) -> Array:
    """The half-widths that one signal's residuals would cause alone.

    The cosines of steady noise are nearly independent, each with the variance of its frequency. A
    short record cannot tell how much slow noise there is, so every spectrum counts by how likely
    it makes the residuals (Whittle's likelihood).
    """
    frequencies, columns = [], []
    for part, rows in zip(observed.parts, observed.slices, strict=True):
        if part.signal == signal:
            count, span = len(part.times), np.ptp(part.times)
            frequencies.append(np.maximum(np.arange(count), 0.4) / (span or 1))
            squares = [
                dct(x[rows], axis=0, norm="ortho") ** 2 for x in (residuals, influence, basis)
            ]
            columns.append(np.column_stack([(1 - squares[2].sum(axis=1)).clip(0), *squares[:2]]))
    octaves = np.log2(np.concatenate(frequencies))
    levels, band = np.unique((octaves * BANDS_IN_OCTAVE).round(), return_inverse=True)
    freedom, power, *reach = (np.bincount(band, one) for one in np.vstack(columns).T)
    evidence = np.minimum(1, MOST_IN_BAND * len(columns) / np.bincount(band))
    freedom, power = freedom * evidence, power * evidence
    if (total := freedom.sum()) < 0.5:  # the fit has used up all its samples
        return np.where(np.sum(reach, axis=1) > 1e-6 * np.sum(influence**2, axis=0), 1e9, 0.0)
    shapes, prior = _spectra(levels / BANDS_IN_OCTAVE)
    scales = np.maximum((power / shapes).sum(axis=1) / total, 1e-200)
    likelihood = -(np.log(shapes) @ freedom + total * np.log(scales)) / 2
    chances = prior * np.exp(likelihood - likelihood.max())
    deviations = np.sqrt(scales[:, None] * (shapes @ np.transpose(reach)))
    likely = chances > 1e-5 * chances.max()
    return _quantiles(deviations[likely], chances[likely] / chances[likely].sum(), total)


def _spectra(octaves: Array) -> tuple[Array, Array]:
    """White noise, alone or beside noise that has passed one or two lags; and their priors."""
    corners = np.arange(octaves[0] - 0.5, octaves[-1] + 1)
    slow = 1 / (1 + 4 ** (octaves - corners[:, None]))
    heights = 2 ** np.arange(0.0, 30)[:, None, None]
    shapes = (1 + heights * np.vstack([slow, slow**2])).reshape(-1, len(octaves))
    prior = np.append(WHITE, np.full(len(shapes), 1 / len(shapes)))
    return np.vstack([np.ones(len(octaves)), shapes]), prior


def _quantiles(deviations: Array, chances: Array, freedom: float) -> Array:
    """Of mixtures of Student's distributions, one for each column, by bisection."""
    deviations = np.maximum(deviations, 1e-100)
    low, high = stdtrit(freedom, LEVEL) * np.array([deviations.min(0), deviations.max(0)])
    for _ in range(14):
        middle = np.sqrt(low * high)
        is_short = chances @ stdtr(freedom, middle / deviations) < LEVEL
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    return np.asarray(high)


def _unevenness(residuals: Array, influence: Array) -> Array:
    """How much larger the residuals are where they count. Model error gathers in transients."""
    weights = influence**2
    ratio = residuals**2 @ weights / (np.mean(residuals**2) * weights.sum(axis=0) + 1e-300)
    return np.asarray(np.sqrt(np.where(ratio > UNEVEN, ratio, 1)))


def _sandwich(residuals: Array, influence: Array, basis: Array) -> Array:
    """The half-widths if the samples are independent, and each has a noise of its own size.

    A fit leans toward a sample by its leverage, so each squared residual is raised by that (HC2).
    Where few samples decide, the sum has few degrees of freedom (Bell and McCaffrey's).
    """
    leverages = np.sum(basis**2, axis=1)
    weights = influence**2 / np.maximum(1 - leverages, 0.01)[:, None]
    shared = np.array([np.sum((basis.T * one @ basis) ** 2) for one in weights.T])
    scatter = (1 - 2 * leverages) @ weights**2 + shared
    freedom = ((1 - leverages) @ weights) ** 2 / np.maximum(scatter, 1e-300)
    return np.asarray(stdtrit(freedom.clip(1), LEVEL) * np.sqrt(residuals**2 @ weights))


def _blocks(observed: Observations, count: int) -> Blocks:
    """About so many spans of time, and at least one for each measurement."""
    times: dict[int, list[float]] = {}
    for part in observed.parts:
        times.setdefault(part.measurement, []).extend(part.times[[0, -1]])
    each = max(count // len(times), 1)
    edges = {one: np.linspace(min(x), max(x), each + 1)[1:-1] for one, x in times.items()}
    found = (
        x.measurement * each + edges[x.measurement].searchsorted(x.times) for x in observed.parts
    )
    return np.concatenate([*found])


def _cosines(observed: Observations, blocks: Blocks, values: Array) -> Array:
    """Between each two signals' sums, over the blocks in which both were measured."""
    sums = np.array([np.bincount(blocks[x], values[x], blocks.max() + 1) for x in observed.masks])
    lengths = np.sqrt(sums**2 @ (sums != 0).T)
    return np.asarray(sums @ sums.T / (lengths * lengths.T + 1e-300))


def _between_signals(
    observed: Observations, blocks: Blocks, residuals: Array, influence: Array
) -> Array:
    """For each two signals and each parameter, the correlation of the errors that they cause."""
    of_influence = np.dstack([_cosines(observed, blocks, one) for one in influence.T])
    found = _cosines(observed, blocks, residuals)[..., None] * of_influence
    found[np.diag_indices(len(found))] = 1
    return np.asarray(found)


def _with_groups(
    widths: Array, observed: Observations, residuals: Array, influence: Array, basis: Array
) -> Array:
    """Wider where whole measurements disagree by more, as when each has a bias of its own.

    That is the jackknife: how far the estimates move as each group in turn is left out.
    """
    groups: dict[object, list[slice]] = {}
    for part, rows in zip(observed.parts, observed.slices, strict=True):
        groups.setdefault(part.group or part.measurement, []).append(rows)
    if (freedom := len(groups) - 1) < FEWEST_GROUPS - 1:
        return widths
    moves, to_parameters = [], influence.T @ basis
    for its in groups.values():
        own, errors = basis[np.r_[tuple(its)]], residuals[np.r_[tuple(its)]]
        shares, axes = np.linalg.eigh(own.T @ own)
        rest = np.maximum(1 - shares, 0.2)  # what only one group shows, the others cannot check
        moves.append(to_parameters @ axes @ (axes.T @ own.T @ errors / rest))
    deviations = np.sqrt(np.sum(np.square(moves), axis=0) * freedom / len(groups))
    by_chance = np.sqrt(chdtri(freedom, 0.2) / freedom) * widths / 2
    return np.where(deviations > by_chance, stdtrit(freedom, LEVEL) * deviations, widths)
