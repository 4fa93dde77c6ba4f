"""What a formula of time needs: exact edges, and a known course through the warm-up.

In binary, ``2.3 % 1`` is a little less than 0.3, so a pulse would last one step too long. The
functions here take and give code, in which ``v0`` is the first signal, and so on.
"""

import ast
import itertools
import math
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from cosim.formula.compiling import course_of

PROBE = 1e-5
"""As a share of a step."""
Number = TypeVar("Number", float, NDArray[np.float64])
_SAMPLES = 2000
_GOLDEN = (math.sqrt(5) - 1) / 2


def _positions(node: ast.AST) -> set[int]:
    return {int(position) for position in re.findall(r"\bv(\d+)", ast.unparse(node))}


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name), list(arguments), [])


def exact(code: str, timed: Collection[int]) -> str:
    """With no rounding in the remainders and comparisons that read a `timed` signal."""

    class Exact(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            match node := self.generic_visit(node):
                case ast.BinOp(left, ast.Mod(), right) if _positions(node) & {*timed}:
                    return _call("remainder", left, right)
                case ast.Compare(left, [sign], [right]) if _positions(node) & {*timed}:
                    is_wave = re.search(r"\b(sin|cos)\(", ast.unparse(node))  # sin(pi) is not 0
                    gap = _call("gap", left, right, ast.Constant(1e-11 if is_wave else 0.0))
                    return ast.Compare(gap, [sign], [ast.Constant(0.0)])
                case ast.Compare(left, signs, rest) if len(signs) > 1:
                    sides = zip([left, *rest], signs, rest, strict=False)
                    pairs = [ast.Compare(x, [sign], [y]) for x, sign, y in sides]
                    return self.generic_visit(ast.BoolOp(ast.And(), [*pairs]))
            return node

    return ast.unparse(Exact().visit(ast.parse(code))) if timed else code


def switches_of(code: str) -> Iterator[tuple[str, set[int]]]:
    """The code of each part at whose change a formula may jump, with its signals' positions."""
    nodes: list[ast.AST] = [ast.parse(code)]
    for node in nodes:  # it grows on the way
        match node:
            case ast.Compare():  # which stands for all that is in it
                yield ast.unparse(node), _positions(node)
                continue
            case ast.Call(ast.Name("remainder"), [left, right]) | ast.BinOp(left, ast.Mod(), right):
                whole, part, period = map(ast.unparse, (left, node, right))
                yield f"round((({whole}) - ({part})) / ({period}))", _positions(node)
        nodes += ast.iter_child_nodes(node)


class Part(NamedTuple):
    """Code that numbers the pieces in which a part of a formula is monotonic and smooth."""

    code: str
    positions: set[int]
    """Of its signals."""
    is_edge: bool
    """Whether the formula may jump or bend from one piece to the next."""
    turns: bool = False
    """Whether that number is not its value, but the `trend` of that."""


def trend(value: Number, later: Number) -> Number:
    """1 where something rises within a `PROBE`, -1 where it falls, and 0 where it is level."""
    noise = 1e-14 * (abs(value) + abs(later))
    return 1.0 * (later - value > noise) - (value - later > noise)


def pieces_of(code: str, timed: Collection[int], straight: Collection[int]) -> Iterator[Part]:
    """Those of its parts that read a `timed` signal. The `straight` ones do not turn in a step."""
    for node in ast.walk(ast.parse(code)):
        parts = (Part(x, _positions(node), is_edge) for x, is_edge in _numbering(node))
        yield from (part for part in parts if part.positions.intersection(timed))
        if isinstance(node, ast.Compare):
            for left, right in itertools.pairwise([node.left, *node.comparators]):
                gap = f"({ast.unparse(left)}) - ({ast.unparse(right)})"
                moving = [n for n in map(int, re.findall(r"\bv(\d+)", gap)) if n in timed]
                is_plain = len(moving) == 1 and moving[0] in straight
                if moving and (not is_plain or "**" in gap or "pow" in gap):
                    yield Part(gap, _positions(node), is_edge=False, turns=True)


def _numbering(node: ast.AST) -> Iterator[tuple[str, bool]]:
    match node:
        case ast.Compare(left, signs, rest):
            for one, sign, other in zip([left, *rest], signs, rest, strict=False):
                yield ast.unparse(ast.Compare(one, [sign], [other])), True
        case ast.BinOp(op=ast.Mod()) | ast.Call(ast.Name("remainder")):
            yield next(switches_of(ast.unparse(node)))[0], True
        case ast.Call(ast.Name("sin" | "cos" | "tan"), [angle]):
            yield f"({ast.unparse(angle)}) // {math.pi / 2!r}", False
        case ast.Call(ast.Name("abs"), [number]):
            yield f"({ast.unparse(number)}) < 0", True
        case ast.Call(ast.Name("min" | "max"), choices):
            yield from ((f"({ast.unparse(x)}) == {ast.unparse(node)}", True) for x in choices)


def held_at_start(code: str, clock: int) -> str:
    """With the time, which is the signal at position `clock`, never below 0."""
    return re.sub(rf"\bv{clock}\b", f"max(v{clock}, 0.0)", code)


def moves_in_warm_up(code: str, clock: int, warm_up: float) -> bool:
    """Whether any part that reads only the time has another value before 0 than at 0."""
    # These times are in step with no period.
    times = -warm_up * np.append([0, 1e-9, 1], np.arange(1, _SAMPLES) * _GOLDEN % 1)

    def moves(node: ast.AST) -> bool:
        if not isinstance(node, ast.expr) or (read := _positions(node)) > {clock}:
            return any(map(moves, ast.iter_child_nodes(node)))
        if read != {clock}:
            return False
        values = course_of(ast.unparse(node), {clock: times})
        return not np.allclose(values, values[0], rtol=1e-6, atol=0)

    return moves(ast.parse(code))
