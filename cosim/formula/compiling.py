"""Turns plain arithmetic into one flat Python function."""

import ast
import functools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from types import CodeType
from typing import Any, NoReturn

from cosim.formula.syntax import OF_ONE, OF_SEVERAL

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


def switches_of(code: str) -> Iterator[tuple[str, set[int]]]:
    """The code of each part at whose change a formula may jump, with its signals' positions."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
            switch: ast.expr = ast.BinOp(node.left, ast.FloorDiv(), node.right)
        elif isinstance(node, ast.Compare):
            switch = node
        else:
            continue
        text = ast.unparse(switch)
        yield text, {int(position) for position in re.findall(r"\bv(\d+)", text)}


def compile_formula(
    code: str, arguments: Sequence[int | None], fail: Callable[[Exception], NoReturn]
) -> Callable[..., tuple[float]]:
    """The function that computes `code`, and gives a tuple of the one result.

    Each of its `arguments` is the position of one of the formula's signals, or None if it is not
    used. `fail` is called with any arithmetic error.
    """
    names: dict[str, Any] = {**OF_ONE, **OF_SEVERAL, "pow": math.pow, "fail": fail}
    listed = (f"unused{n}" if one is None else f"v{one}" for n, one in enumerate(arguments))
    exec(_compiled(", ".join(listed), code), names)
    function: Callable[..., tuple[float]] = names["function"]
    return function


@functools.lru_cache(maxsize=256)
def _compiled(arguments: str, code: str) -> CodeType:
    return compile(_TEMPLATE.format(arguments=arguments, code=code), "<formula>", "exec")
