"""Reads a formula into a tree that holds only known operations."""

import ast
import functools
import keyword
import math
import re
import warnings
from collections.abc import Callable, Container, Mapping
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
_QUOTED = re.compile(r"`([^`]+)`")
"""A signal whose name would not pass as one, such as an FMU's der(x) or a system's valve.in."""
_NUMBER = re.compile(r"(?<![\w.])(?!0[xXoObB][\da-fA-F])(?>(\d[\d_]*\.?\d*|\.\d+)([eE][+-]?\d+)?)")
_WORD = r"(?:°|[^\W\d])\w*(?:\([ag]\))?(?:\^[+-]?\d+)?"
_FIRST_PART = re.compile(rf" ?{_WORD}| 1/{_WORD}")
_NEXT_PART = re.compile(rf"[/.·](?:10+)?(?:{_WORD}|\([^() ]+\))")
# Per cent, unless an operand follows: then it is the remainder of a division.
_PER_CENT = re.compile(r" ?%(?= (?:and|or|if|else)\b| ?(?:$|[-+*/),<>=!^]))")
_EITHER = re.compile(r" % [+-](?! )")
_OF_A_NUMBER = re.compile(r" ?% ?[^\d. ]")
_DIVISOR = re.compile(r"(?<=[/(*])[^\W\d][\w.]*")
ABSOLUTE = "absolute"
"""The function that counts a temperature or a gauge pressure from absolute zero."""
_FUNCTIONS = (*OF_ONE, ABSOLUTE, *OF_SEVERAL)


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
    has_units: bool = False
    """Whether it asks to be read by its units: by a unit on a number, or with `absolute`."""

    def check_apart(self, signals: Container[str]) -> None:
        """Refuse a unit that has one of a run's `signals` in it, as 4000 K/T may have."""
        for typed in self.literals:
            for found in (one for one in _DIVISOR.finditer(typed) if one[0] in signals):
                head, _, tail = typed.partition("/")
                units = " / ".join(map(_one_of, re.split(r"[/*]", tail)))
                raise ValueError(
                    f"in {typed!r}, {found[0]} may be the signal or part of the unit; write "
                    f"{typed.replace('/', ' / ')} for the signal, "
                    f"or ({head} / {units}) for the unit"
                )


@functools.lru_cache(maxsize=1024)
def parse_formula(text: str) -> Parsed:
    """Read a formula; `ValueError` if it is none."""
    if len(text) > LONGEST:
        raise ValueError(f"the formula has over {LONGEST} characters; split it into several")
    quoted = {name: f"_ǂ{position}" for position, name in enumerate(_QUOTED.findall(text))}
    spaced = _QUOTED.sub(lambda found: quoted[found[1]], text)
    spaced = " ".join(spaced.replace("−", "-").replace("≤", "<=").replace("≥", ">=").split())
    source, literals = _without_units(spaced.replace("℃", "°C").replace("º", "°"))
    reader = _Reader(literals, {token: name for name, token in quoted.items()})
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's opinion of `1if` is no concern
            parsed = ast.parse(source.replace("^", "**"), mode="eval")
        tree = reader.read(parsed.body)
    except (SyntaxError, RecursionError, MemoryError, OverflowError):
        raise ValueError(
            f"{text!r} is not a formula; write one such as (a - b) / 2, "
            "with any odd name in backticks: `valve.in`"
        ) from None
    return Parsed(tuple(reader.signals), tree, reader.used, bool(reader.used or reader.absolute))


def _one_of(unit: str) -> str:
    unit = unit.strip("()")
    return unit if unit[0].isdigit() else f"1 {unit}"


def shown(node: ast.expr) -> str:
    """A part of a formula, for a message."""
    text = ast.unparse(node).replace(repr(math.pi), "pi").replace(" ** ", "^").replace("+ -", "- ")
    return re.sub(r"(?<=\d)\.0\b", "", text)


def is_switch(node: ast.expr) -> bool:
    """Whether it can only be 0 or 1, and so is a share of the whole and not in %."""
    match node:
        case ast.IfExp(_, first, second) | ast.BinOp(first, ast.Mult(), second):
            return is_switch(first) and is_switch(second)
        case ast.Constant(value):
            return value in (0, 1)
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
            return True
    return False


def _without_units(text: str) -> tuple[str, dict[str, tuple[str, Literal]]]:
    """`text` as Python can parse it: each number with a unit has given way to a name."""
    literals: dict[str, tuple[str, Literal]] = {}
    source, position = "", 0
    while number := _NUMBER.search(text, position):
        end = _end_of_unit(text, number.end())
        source += text[position : number.start()]
        alone = not text[: number.start()].rstrip().endswith(("*", "/", "^"))
        if _EITHER.match(text, number.end()) or (
            alone and end == number.end() and _OF_A_NUMBER.match(text, end)
        ):
            raise ValueError(
                f"the % after {number[0]} may mean per cent, or a remainder; write "
                f"{number[0]} % - x or {number[0]} % * x for the first, and ({number[0]}) % x for "
                "the second"
            )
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

    def __init__(self, literals: dict[str, tuple[str, Literal]], quoted: dict[str, str]) -> None:
        self.literals, self.quoted = literals, quoted
        self.signals: dict[str, None] = {}
        self.used: dict[str, Literal] = {}
        self.absolute = False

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
            case ast.Name(token) if token in self.quoted:
                self.signals[self.quoted[token]] = None
                return ast.Name(self.quoted[token])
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
                self.absolute |= name == ABSOLUTE
                return ast.Call(ast.Name(name), [read(one) for one in arguments], [])
        typed = ast.unparse(node)
        for name, (spelling, _) in self.literals.items():
            typed = typed.replace(name, spelling)
        raise ValueError(
            f"{typed!r} is not arithmetic; use signals, numbers, + - * / ^ %, comparisons, "
            f"and, or, not, if and else, and {', '.join(_FUNCTIONS)}"
        )


def _is_signal(node: ast.expr) -> bool:
    return bool(_SIGNAL.fullmatch(ast.unparse(node)))


def _check_call(name: str, count: int) -> None:
    if name not in _FUNCTIONS:
        raise ValueError(f"no function {name!r}; {suggestion(name, _FUNCTIONS)}")
    if not count or (name in OF_SEVERAL) == (count == 1):
        wanted = "two or more" if name in OF_SEVERAL else "one"
        raise ValueError(f"{name} has {count} values; give it {wanted}")
