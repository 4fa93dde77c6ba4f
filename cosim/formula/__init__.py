"""Formulas and conditions on named values with units. Nothing here knows where they come from.

`parse_formula` checks the syntax, `resolving.resolve` turns a formula into plain arithmetic on
numbers in given units, and `compile_formula` makes a function of that. A user's text is never run.
Workers do not resolve, so that module is not imported here.
"""

from cosim.formula.compiling import compile_formula
from cosim.formula.syntax import parse_formula

__all__ = ["compile_formula", "parse_formula"]
