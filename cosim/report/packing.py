"""The numbers of a page's curves, in a bounded number of bytes. `assets/data.js` reads them.

Each curve is whole if there is room. One that is not keeps real rows only: the extremes of each
short stretch, and every row around the moments at which any curve of its run does something sudden.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cosim.report.charts import telling_rows
from cosim.trace import Array

BLOCK = 32
"""So many neighbouring rows are kept whole, or not, together."""
SHORT = 400
"""A curve of no more rows is never thinned."""
BYTES_PER_ROW = 4.0
"""A first guess for thinned curves, which is then corrected."""
MOST_WHOLE = 4_000_000
"""A browser unpacks so many rows of a curve without a pause."""

Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Series:
    """Values over one horizontal axis: one array for a line, and two for a band."""

    x: Array
    ys: Sequence[Array]
    may_thin: bool = True


def packed(series: Sequence[Series], budget: int) -> tuple[list[dict[str, object]], bytes]:
    """For each series where its arrays are, and the bytes that hold them."""
    packer = _Packer(budget)
    whole = {one: packer.whole(one) for one in series}
    left, thinned = _too_large(whole, budget)
    chunks = dict(whole)
    details: dict[Series, dict[str, object]] = {}
    activity = _activity(series, thinned)
    rows_each = left / BYTES_PER_ROW / max(1, sum(len(one.ys) for one in thinned))
    for attempt in range(4 if thinned else 0):
        for one in thinned:
            rows, buckets = _rows(one, activity[_axis(one)], int(rows_each))
            chunks[one] = [_chunk(x[rows], exact=x is one.x) for x in (one.x, *one.ys)]
            chunks[one].append(_chunk(rows.astype(float), exact=True))
            details[one] = {"total": len(one.x), "buckets": buckets}
        size = sum(map(len, {chunk for one in thinned for chunk in chunks[one]}))
        if size <= left and (attempt or size > 0.75 * left):
            break
        rows_each *= 0.92 * left / size
    places: dict[bytes, tuple[int, int]] = {}
    end = 0
    for chunk in (chunk for one in series for chunk in chunks[one]):
        if chunk not in places:
            places[chunk] = end, (end := end + len(chunk))
    found = [{"at": [places[x] for x in chunks[one]], **details.get(one, {})} for one in series]
    return found, b"".join(places)


class _Packer:
    """Packs each array once, since many curves share their times, and charts their curves."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._known: dict[int, bytes] = {}

    def whole(self, series: Series) -> list[bytes]:
        """Nothing if it is plainly too large."""
        if series.may_thin and len(series.x) > MOST_WHOLE:
            return []
        chunks = []
        for values in (series.x, *series.ys):
            if id(values) not in self._known:
                most = self._budget if series.may_thin else len(values)
                self._known[id(values)] = _chunk(values, exact=values is series.x, most=most)
            chunks.append(self._known[id(values)])
        return chunks if all(chunks) else []


def _too_large(whole: dict[Series, list[bytes]], budget: int) -> tuple[int, list[Series]]:
    """The series that take more than their share, and the bytes that the others leave them."""

    def must_stay(one: Series) -> bool:
        return bool(whole[one]) and (not one.may_thin or len(one.x) <= SHORT)

    order = sorted(whole, key=lambda x: (not must_stay(x), sum(map(len, whole[x][1:])) or np.inf))
    if all(whole.values()) and sum(map(len, set().union(*whole.values()))) <= budget:
        return 0, []
    stored, thinned = set[bytes](), list[Series]()
    for done, one in enumerate(order):
        size = sum(map(len, set(whole[one]) - stored))
        share = budget / (len(order) - done + len(thinned))
        if must_stay(one) or (whole[one] and size <= max(share, 0)):
            stored.update(whole[one])
            budget -= size
        else:
            thinned.append(one)
    return max(budget, 1), thinned


def _axis(series: Series) -> tuple[float, ...]:
    """Equal for the curves of one run, and of runs that are compared over the same times."""
    return (len(series.x), *series.x[[0, -1]]) if len(series.x) else ()


def _activity(series: Sequence[Series], thinned: Sequence[Series]) -> dict[tuple[float, ...], Rows]:
    """For each axis that is thinned, its blocks, with those first in which something happens."""
    scores = {_axis(one): np.zeros(-(-len(one.x) // BLOCK)) for one in thinned}
    curves = {id(y): (_axis(one), y) for one in series if _axis(one) in scores for y in one.ys}
    for axis, y in curves.values():
        y = np.nan_to_num(y, posinf=0, neginf=0)
        bends = np.abs(np.diff(y, 2, prepend=y[0], append=y[-1]))
        peaks = np.maximum.reduceat(bends, np.arange(0, len(y), BLOCK))
        if usual := np.quantile(peaks, 0.9) + 1e-4 * np.ptp(y):  # so that noise is nothing sudden
            np.maximum(scores[axis], peaks / usual, out=scores[axis])
    order = {}
    for axis, score in scores.items():
        padded = np.pad(score, 2)  # with what leads up to it, and with what follows
        around = np.max([score, 0.9 * padded[3:-1], 0.9 * padded[1:-3], 0.5 * padded[:-4]], axis=0)
        order[axis] = np.argsort(-around, kind="stable")
    return order


def _rows(series: Series, blocks: Rows, most: int) -> tuple[Rows, int]:
    """About `most` rows, and the number of stretches whose extremes are among them."""
    buckets = int(np.clip(most // 6, 40, 2000))
    outline = telling_rows(series.ys, buckets)
    chosen = blocks[: max(4, (most - len(outline)) // BLOCK)]
    busy = (chosen[:, None] * BLOCK + np.arange(BLOCK)).ravel()
    return np.union1d(outline, busy[busy < len(series.x)]), buckets


def _chunk(values: Array, *, exact: bool, most: float = np.inf) -> bytes:
    """Deflated: the bytes of a value, the order of the differences, and those by planes of bytes.

    Seven digits do, unless the values are times, or differ only in their later digits. Nothing is
    given if more than `most` of the differences are not 0.
    """
    sizes = np.abs(values[np.isfinite(values)])
    top = sizes.max(initial=0)
    is_narrow = bool(top) and (0 < np.ptp(sizes) < 1e-3 * top or not 1e-30 < top < 1e7)
    width = 8 if exact or is_narrow else 4
    words = np.ascontiguousarray(values, f"<f{width}").view("<i4").reshape(-1, width // 4)
    first = np.diff(words, axis=0, prepend=np.zeros_like(words[:1]))
    second = np.diff(first, axis=0, prepend=np.zeros_like(words[:1]))
    order = 1 if 4 * np.count_nonzero(first) < first.size else 2  # a command, or a smooth curve
    rest = first if order == 1 else second
    if not exact and np.count_nonzero(rest) > most * width // 4:
        return b""
    planes = ((rest << 1) ^ (rest >> 31)).view(np.uint8).T  # small of either sign: zero bytes
    deflater = zlib.compressobj(3, strategy=zlib.Z_DEFAULT_STRATEGY if exact else zlib.Z_RLE)
    return deflater.compress(bytes([width, order]) + planes.tobytes()) + deflater.flush()
