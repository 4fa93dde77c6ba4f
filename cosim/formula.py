"""Arithmetic on signals. A formula is parsed into a tree of known operations; it is never run."""

import ast
import functools
import math
import operator
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cosim.errors import suggestion

LONGEST = 1000
_SIGNAL = re.compile(r"[^\W\d](\w|\.|\[\d+(, \d+)*\])*")

Function = Callable[[Sequence[float]], float]

_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_OF_ONE: dict[str, Callable[..., float]] = {
    "abs": abs,
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "tanh")},
}
_OF_SEVERAL: dict[str, Callable[..., float]] = {"min": min, "max": max}


class Parsed(NamedTuple):
    """A formula: the signals in it, and the function of their values in that order."""

    signals: tuple[str, ...]
    function: Function


@functools.lru_cache(maxsize=1024)
def parse_formula(text: str) -> Parsed:
    """Read a formula; `ValueError` if it is anything but arithmetic."""
    if len(text) > LONGEST:
        raise ValueError(f"the formula has over {LONGEST} characters; split it into several")
    signals: list[str] = []
    try:
        tree = ast.parse(" ".join(text.replace("^", "**").replace("−", "-").split()), mode="eval")
        function = _function(tree.body, signals)
    except (SyntaxError, RecursionError, OverflowError):
        raise ValueError(f"{text!r} is not a formula; write one such as (a - b) / 2") from None
    return Parsed(tuple(signals), function)


def _function(node: ast.expr, signals: list[str]) -> Function:
    operation: Callable[..., float] | None
    match node:
        case ast.Constant(int(number) | float(number)):
            constant = float(number)
            return lambda _: constant
        case ast.Name("pi"):
            return lambda _: math.pi
        case ast.Name() | ast.Attribute() | ast.Subscript() if _SIGNAL.fullmatch(ast.unparse(node)):
            if (name := ast.unparse(node).replace(" ", "")) not in signals:
                signals.append(name)
            return operator.itemgetter(signals.index(name))
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
            operation, arguments = _OPERATORS.get(type(sign)), [left, right]
        case ast.UnaryOp(unary, operand):
            operation, arguments = _OPERATORS.get(type(unary)), [operand]
        case ast.Call(ast.Name(name), arguments, []):
            if name not in _OF_ONE and name not in _OF_SEVERAL:
                raise ValueError(f"no function {name!r}; {suggestion(name, _OF_ONE | _OF_SEVERAL)}")
            if not arguments or (name in _OF_ONE) != (len(arguments) == 1):
                raise ValueError(f"give {name} {'one value' if name in _OF_ONE else 'two or more'}")
            operation = _OF_ONE.get(name) or _OF_SEVERAL[name]
        case _:
            operation = None
    if operation is None:
        raise ValueError(
            f"{ast.unparse(node)!r} is not arithmetic; use signals, numbers, + - * / ^ % < > and "
            + ", ".join(_OF_ONE | _OF_SEVERAL)
        )
    operands = [_function(argument, signals) for argument in arguments]
    if len(operands) == 2:
        first, second = operands
        return lambda values: operation(first(values), second(values))
    return lambda values: operation(*[operand(values) for operand in operands])
