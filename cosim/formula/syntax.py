"""Reads a formula into a tree that holds only known operations."""

import ast
import functools
import keyword
import math
import re
import warnings
from collections.abc import Callable, Mapping
from typing import NamedTuple

from cosim.errors import suggestion
from cosim.units import Unit, parse_unit

LONGEST = 1000
DEEPEST = 150

OF_ONE: dict[str, Callable[..., float]] = {
    "abs": abs,
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "tanh")},
}
OF_SEVERAL: dict[str, Callable[..., float]] = {"min": min, "max": max}
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Mod, ast.Pow)
_COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)

_SIGNAL = re.compile(r"[^\W\d](\w|\.|\[\d+(, \d+)*\])*")
_NUMBER = re.compile(r"(?<![\w.])(?!0[xXoObB][\da-fA-F])(?>(\d[\d_]*\.?\d*|\.\d+)([eE][+-]?\d+)?)")
_WORD = r"(?:°|[^\W\d])\w*(?:\([ag]\))?(?:\^[+-]?\d+)?"
_FIRST_PART = re.compile(rf" ?{_WORD}| 1/{_WORD}")
_NEXT_PART = re.compile(rf"[/.·](?:10+)?(?:{_WORD}|\([^() ]+\))")
# Per cent, unless an operand follows: then it is the remainder of a division.
_PER_CENT = re.compile(r"(?: ?%)(?= (?:and|or|if|else)\b| ?(?:$|[*/),<>=!^])| ?[+-] )|%(?=[+-])")


class Literal(NamedTuple):
    """A number with a unit."""

    number: float
    unit: Unit


class Parsed(NamedTuple):
    """A formula."""

    signals: tuple[str, ...]
    """The names in it, in the order in which they appear."""
    tree: ast.expr
    """Names and floats, joined by operators and known functions."""
    literals: Mapping[str, Literal]
    """The numbers with a unit. In the tree each is a name, spelt as it was typed."""


@functools.lru_cache(maxsize=1024)
def parse_formula(text: str) -> Parsed:
    """Read a formula; `ValueError` if it is none."""
    if len(text) > LONGEST:
        raise ValueError(f"the formula has over {LONGEST} characters; split it into several")
    spaced = " ".join(text.replace("−", "-").replace("≤", "<=").replace("≥", ">=").split())
    source, literals = _without_units(spaced.replace("℃", "°C").replace("º", "°"))
    reader = _Reader(literals)
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's opinion of `1if` is no concern
            parsed = ast.parse(source.replace("^", "**"), mode="eval")
        tree = reader.read(parsed.body)
    except (SyntaxError, RecursionError, MemoryError, OverflowError):
        raise ValueError(f"{text!r} is not a formula; write one such as (a - b) / 2") from None
    return Parsed(tuple(reader.signals), tree, reader.used)


def shown(node: ast.expr) -> str:
    """A part of a formula, for a message."""
    text = ast.unparse(node).replace(repr(math.pi), "pi").replace(" ** ", "^")
    return re.sub(r"(?<=\d)\.0\b", "", text)


def _without_units(text: str) -> tuple[str, dict[str, tuple[str, Literal]]]:
    """`text` as Python can parse it: each number with a unit has given way to a name."""
    literals: dict[str, tuple[str, Literal]] = {}
    source, position = "", 0
    while number := _NUMBER.search(text, position):
        end = _end_of_unit(text, number.end())
        source += text[position : number.start()]
        if end == number.end():
            source += number[0]
        else:
            name = f"_{len(literals)}ǂ"
            source += f" {name} " if source else f"{name} "
            unit = parse_unit(text[number.end() : end].strip())
            literals[name] = text[number.start() : end], Literal(float(number[0]), unit)
        position = end
    return source + text[position:], literals


def _end_of_unit(text: str, start: int) -> int:
    """Where the unit that follows a number ends. It has no spaces, and stops before a signal."""
    first = _PER_CENT.match(text, start) or _FIRST_PART.match(text, start)
    if first is None or (keyword.iskeyword(word := first[0].strip()) and word != "in"):
        return start
    end = first.end()
    while part := _NEXT_PART.match(text, end):
        try:
            parse_unit(text[start : part.end()])
        except ValueError:
            break
        end = part.end()
    return end


class _Reader:
    """Rebuilds Python's tree from the nodes that a formula may have."""

    def __init__(self, literals: dict[str, tuple[str, Literal]]) -> None:
        self.literals = literals
        self.signals: dict[str, None] = {}
        self.used: dict[str, Literal] = {}

    def read(self, node: ast.expr, depth: int = 0) -> ast.expr:
        if depth > DEEPEST:
            raise ValueError(
                f"the formula is over {DEEPEST} operations deep; split it into several"
            )

        def read(operand: ast.expr) -> ast.expr:
            return self.read(operand, depth + 1)

        match node:
            case ast.Constant(int(number) | float(number)):
                return ast.Constant(float(number))
            case ast.Name("pi"):
                return ast.Constant(math.pi)
            case ast.Name(name) if name in self.literals:
                typed, literal = self.literals[name]
                self.used[typed] = literal
                return ast.Name(typed)
            case ast.Name() | ast.Attribute() | ast.Subscript() if _is_signal(node):
                self.signals[name := ast.unparse(node).replace(" ", "")] = None
                return ast.Name(name)
            case ast.UnaryOp(ast.USub(), ast.Name(name)) if name in self.literals:
                typed, literal = self.literals[name]  # -20 degC is a temperature, not minus one
                self.used[f"-{typed}"] = Literal(-literal.number, literal.unit)
                return ast.Name(f"-{typed}")
            case ast.UnaryOp(ast.UAdd(), operand):
                return read(operand)
            case ast.UnaryOp(ast.USub() | ast.Not() as sign, operand):
                return ast.UnaryOp(sign, read(operand))
            case ast.BinOp(left, sign, right) if isinstance(sign, _ARITHMETIC):
                return ast.BinOp(read(left), sign, read(right))
            case ast.Compare(left, signs, rest) if all(isinstance(x, _COMPARISONS) for x in signs):
                return ast.Compare(read(left), signs, [read(one) for one in rest])
            case ast.BoolOp(sign, operands):
                return ast.BoolOp(sign, [read(one) for one in operands])
            case ast.IfExp(condition, first, second):
                first = read(first)
                return ast.IfExp(read(condition), first, read(second))
            case ast.Call(ast.Name(name), arguments, []) if name not in self.literals:
                _check_call(name, len(arguments))
                return ast.Call(ast.Name(name), [read(one) for one in arguments], [])
        typed = ast.unparse(node)
        for name, (spelling, _) in self.literals.items():
            typed = typed.replace(name, spelling)
        raise ValueError(
            f"{typed!r} is not arithmetic; use signals, numbers, + - * / ^ %, comparisons, "
            f"and, or, not, if and else, and {', '.join(OF_ONE | OF_SEVERAL)}"
        )


def _is_signal(node: ast.expr) -> bool:
    return bool(_SIGNAL.fullmatch(ast.unparse(node)))


def _check_call(name: str, count: int) -> None:
    if name not in OF_ONE and name not in OF_SEVERAL:
        raise ValueError(f"no function {name!r}; {suggestion(name, OF_ONE | OF_SEVERAL)}")
    if not count or (name in OF_ONE) != (count == 1):
        raise ValueError(
            f"{name} has {count} values; give it {'one' if name in OF_ONE else 'two or more'}"
        )
