"""One registry of pint for all tests, since it is slow to build."""

import pint

PINT = pint.UnitRegistry()
