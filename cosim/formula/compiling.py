"""Turns plain arithmetic into one flat Python function."""

import ast
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from types import CodeType
from typing import Any, NoReturn

import numpy as np

from cosim.formula.syntax import OF_ONE, OF_SEVERAL
from cosim.trace import Array

_TEMPLATE = """
def function({arguments}):
    try:
        return ({code},)
    except (ArithmeticError, ValueError) as error:
        fail(error)
"""


def code_of(tree: ast.expr, signals: Sequence[str]) -> str:
    """A tree without units as Python, in which ``v0`` is the first of `signals`, and so on.

    The text holds only numbers and names that are made here, never a user's.
    """
    names = {signal: f"v{position}" for position, signal in enumerate(signals)}

    def python(node: ast.expr) -> ast.expr:
        match node:
            case ast.Name(signal):
                return ast.Name(names[signal])
            case ast.BinOp(left, ast.Pow(), right):  # which, unlike **, gives no complex numbers
                return ast.Call(ast.Name("pow"), [python(left), python(right)], [])
            case ast.BinOp(left, sign, right):
                return ast.BinOp(python(left), sign, python(right))
            case ast.UnaryOp(unary, operand):
                return ast.UnaryOp(unary, python(operand))
            case ast.Compare(left, signs, rest):
                return ast.Compare(python(left), signs, [*map(python, rest)])
            case ast.BoolOp(joint, operands):  # 0 or 1, where Python would give an operand
                either = ast.BoolOp(joint, [*map(python, operands)])
                return ast.IfExp(either, ast.Constant(1.0), ast.Constant(0.0))
            case ast.IfExp(condition, first, second):
                return ast.IfExp(python(condition), python(first), python(second))
            case ast.Call(function, arguments):
                return ast.Call(function, [*map(python, arguments)], [])
        return node

    return ast.unparse(python(tree))


def _remainder(number: float, period: float) -> float:
    """As in decimal arithmetic: 2.3 % 1 is 0.3, and 0.3 % 0.1 is 0."""
    rest, noise = number % period, 8 * math.ulp(number)
    if abs(rest) <= noise or abs(period - rest) <= noise:
        return 0.0
    if not rest % 1:  # as it mostly is, and rounding is slow
        return rest
    return short if abs((short := round(rest, 9)) - rest) <= noise else rest


def _gap(left: float, right: float, noise: float) -> float:
    """The difference, or 0 if it is only rounding. A year's time still resolves 1 ms."""
    return 0.0 if math.isclose(left, right, rel_tol=1e-11, abs_tol=noise) else left - right


_FUNCTIONS = {**OF_ONE, **OF_SEVERAL, "pow": math.pow, "remainder": _remainder, "gap": _gap}


def course_of(code: str, columns: Mapping[int, Array]) -> Array:
    """The value at each row, or infinity if it has none. `columns` are by signal's position."""

    def fail(error: Exception) -> NoReturn:
        raise error

    function = compile_formula(code, list(columns), fail)

    def value(*operands: float) -> float:
        try:
            return function(*operands)[0]
        except (ArithmeticError, ValueError):
            return math.inf

    return np.fromiter(map(value, *(column.tolist() for column in columns.values())), float)


def compile_formula(
    code: str, arguments: Sequence[int | None], fail: Callable[[Exception], NoReturn]
) -> Callable[..., tuple[float]]:
    """The function that computes `code`, and gives a tuple of the one result.

    Each of its `arguments` is the position of one of the formula's signals, or None if it is not
    used. `fail` is called with any arithmetic error.
    """
    names: dict[str, Any] = {**_FUNCTIONS, "fail": fail}
    listed = (f"unused{n}" if one is None else f"v{one}" for n, one in enumerate(arguments))
    exec(_compiled(", ".join(listed), code), names)
    function: Callable[..., tuple[float]] = names["function"]
    return function


@functools.lru_cache(maxsize=256)
def _compiled(arguments: str, code: str) -> CodeType:
    return compile(_TEMPLATE.format(arguments=arguments, code=code), "<formula>", "exec")
