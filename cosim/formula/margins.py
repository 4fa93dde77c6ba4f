"""Computes by how much a condition holds or fails, for many instants at once.

A comparison holds by the gap between its sides. `and` takes the least of its parts, `or` the
greatest, and `not` turns the sign. What is only true or false, as ``==`` is, holds or fails by
infinity. No result is 0, so the sign alone tells the truth.
"""

import ast
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from cosim.formula.syntax import OF_ONE
from cosim.trace import Array

HAIR = 1e-300
"""By how much a comparison of equal sides holds (``>=``) or fails (``>``)."""


class Slack(NamedTuple):
    """The least and the most by which a condition holds. They differ where a value is NaN."""

    low: Array
    high: Array

    def negated(self) -> "Slack":
        """That of the opposite condition."""
        return Slack(-self.high, -self.low)


def slack_of(
    code: str, columns: Sequence[Array], scales: Sequence[float]
) -> tuple[Slack, list[Array]]:
    """The slack of a condition, and the size of that of each of its comparisons.

    `columns` are by signal's position, and `scales` by comparison, from left to right.
    """
    evaluation = _Evaluation(columns, iter(scales))
    with np.errstate(all="ignore"):
        return evaluation.slack(_tree(code)), evaluation.sizes


def values_of(code: str, columns: Sequence[Array]) -> Array:
    """Those of any code, which are NaN where it has none."""
    with np.errstate(all="ignore"):
        return _Evaluation(columns, itertools.repeat(1.0)).value(_tree(code))


@functools.lru_cache(maxsize=256)
def _tree(code: str) -> ast.expr:
    return ast.parse(code, mode="eval").body


class _Evaluation:
    def __init__(self, columns: Sequence[Array], scales: Iterator[float]) -> None:
        self._columns, self._scales = columns, scales
        self.sizes: list[Array] = []

    def slack(self, node: ast.expr) -> Slack:
        match node:
            case ast.BoolOp(joint, parts):
                return _joined(joint, [self.slack(part) for part in parts])
            case ast.UnaryOp(ast.Not(), part):
                return self.slack(part).negated()
            case ast.IfExp(test, ast.Constant(1), ast.Constant(0)):  # as `and` and `or` are coded
                return self.slack(test)
            case ast.IfExp(test, first, second):
                truth, one, other = self._truth(test), self.slack(first), self.slack(second)
                unknown = np.minimum(one.low, other.low), np.maximum(one.high, other.high)
                ends = zip(one, other, unknown, strict=True)
                return Slack(*(np.select([truth == 1, truth == 0], [x, y], z) for x, y, z in ends))
            case ast.Compare(left, signs, rest):
                pairs = itertools.pairwise(map(self.value, (left, *rest)))
                tests = zip(signs, pairs, strict=True)
                return _joined(ast.And(), [self._compared(sign, *pair) for sign, pair in tests])
        value = self.value(node)
        return _bounded(np.where(value != 0, np.inf, -np.inf), np.isnan(value))

    def _compared(self, sign: ast.cmpop, left: Array, right: Array) -> Slack:
        gap, scale = left - right, next(self._scales)
        if isinstance(sign, ast.Eq | ast.NotEq):
            amount = np.where((gap == 0) == isinstance(sign, ast.Eq), np.inf, -np.inf)
        else:
            amount = gap * (scale if isinstance(sign, ast.Gt | ast.GtE) else -scale)
            amount[gap == 0] = HAIR if isinstance(sign, ast.GtE | ast.LtE) else -HAIR
        self.sizes.append(np.abs(amount))
        return _bounded(amount, np.isnan(gap))

    def _truth(self, node: ast.expr) -> Array:
        """1 or 0, or NaN if that is not known."""
        low, high = _Evaluation(self._columns, itertools.repeat(1.0)).slack(node)
        return np.select([low > 0, high < 0], [1.0, 0.0], np.nan)

    def value(self, node: ast.expr) -> Array:
        match node:
            case ast.Name(name) if name[1:].isdigit():
                return self._columns[int(name[1:])]
            case ast.Constant(int(number) | float(number)):
                return np.broadcast_to(float(number), len(self._columns[0]))
            case ast.UnaryOp(ast.USub(), operand):
                return -self.value(operand)
            case ast.BinOp(left, sign, right):
                return _OPERATORS[type(sign)](self.value(left), self.value(right))
            case ast.Call(ast.Name(name), arguments):
                return _FUNCTIONS[name](*map(self.value, arguments))
            case ast.IfExp(test, first, second):
                truth, choices = self._truth(test), [self.value(first), self.value(second)]
                return np.select([truth == 1, truth == 0], choices, np.nan)
        return self._truth(node)


def _bounded(amount: Array, unknown: Any) -> Slack:
    if not unknown.any():
        return Slack(amount, amount)
    return Slack(np.where(unknown, -np.inf, amount), np.where(unknown, np.inf, amount))


def _joined(joint: ast.boolop, parts: Sequence[Slack]) -> Slack:
    pick = np.minimum if isinstance(joint, ast.And) else np.maximum
    return Slack(*(functools.reduce(pick, ends) for ends in zip(*parts, strict=True)))


def _remainder(number: Array, period: Array) -> Array:
    """As in `compiling`."""
    rest, noise = number % period, 8 * np.spacing(np.abs(number))
    short = np.where(np.abs(rest.round(9) - rest) <= noise, rest.round(9), rest)
    return np.where((np.abs(rest) <= noise) | (np.abs(period - rest) <= noise), 0.0, short)


def _gap(left: Array, right: Array, noise: Array) -> Array:
    """As in `compiling`."""
    close = np.maximum(1e-11 * np.maximum(np.abs(left), np.abs(right)), noise)
    return np.where(np.abs(left - right) <= close, 0.0, left - right)


_OPERATORS: dict[type[ast.operator], Callable[[Array, Array], Array]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: lambda above, below: np.where(below == 0, np.nan, above / below),
    ast.Mod: np.mod,
    ast.FloorDiv: np.floor_divide,
}
_FUNCTIONS: dict[str, Callable[..., Array]] = {
    **{name: getattr(np, name) for name in OF_ONE},
    "min": lambda *values: functools.reduce(np.minimum, values),
    "max": lambda *values: functools.reduce(np.maximum, values),
    "round": np.round,
    "pow": np.power,
    "remainder": _remainder,
    "gap": _gap,
}
