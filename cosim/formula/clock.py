"""What a formula of time needs: exact edges, and a known course through the warm-up.

In binary, ``2.3 % 1`` is a little less than 0.3, so a pulse would last one step too long. The
functions here take and give code, in which ``v0`` is the first signal, and so on.
"""

import ast
import math
import re
from collections.abc import Collection, Iterator

import numpy as np

from cosim.formula.compiling import course_of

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


def pieces_of(code: str) -> Iterator[tuple[str, set[int], bool]]:
    """For each part that is not monotonic and smooth, code that numbers the pieces in which it is.

    With it come its signals' positions, and whether it may jump or bend from one to the next.
    """
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Compare() | ast.BinOp(op=ast.Mod()) | ast.Call(ast.Name("remainder")):
                yield *next(switches_of(ast.unparse(node))), True
            case ast.Call(ast.Name("sin" | "cos" | "tan"), [angle]):
                yield f"({ast.unparse(angle)}) // {math.pi / 2!r}", _positions(node), False
            case ast.Call(ast.Name("abs"), [number]):
                yield f"({ast.unparse(number)}) < 0", _positions(node), True
            case ast.Call(ast.Name("min" | "max"), choices):
                listed = ", ".join(map(ast.unparse, choices))
                yield f"[{listed}].index({ast.unparse(node)})", _positions(node), True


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
