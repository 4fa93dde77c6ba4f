"""Units that a file defines or declares, held against what their names mean."""

import functools
import math
from dataclasses import replace

from cosim.units.spellings import PREFIXES, any_unit, is_known, parse_unit
from cosim.units.unit import BASE, SAME, Unit, conversion, dimension_of, in_base_units

ROUNDED = 1e-3
"""How far an exporter may have rounded a factor or an offset."""
REDEFINED = " as defined by the FMU"


@functools.lru_cache(maxsize=1024)
def defined_unit(name: str, exponents: tuple[int, ...], factor: float, offset: float) -> Unit:
    """The unit that an FMU defines by its `BaseUnit`.

    The definition wins over the name, except in what exporters leave out: offsets and angles. If
    it lacks the factor that the name implies, either may be meant, and that is a `ValueError`.
    """
    defined = Unit(name, dimension_of(dict(zip(BASE, exponents, strict=False))), factor, offset)
    named = any_unit(name)
    if defined == Unit("1") or not (math.isfinite(factor + offset) and factor):
        return named  # it defines nothing
    if not is_known(named):
        return defined
    if _is_misread(defined):
        return named
    differing = {base for base, _ in {*defined.dimension} ^ {*named.dimension}}
    if differing <= {"rad", "steps"}:
        # One side may count turns where the other counts radians.
        turns = (1, 2 * math.pi, 1 / (2 * math.pi)) if "rad" in differing else (1,)
        same_size = any(math.isclose(factor * x, named.factor, rel_tol=ROUNDED) for x in turns)
        if same_size and (not offset or math.isclose(offset, named.offset, rel_tol=ROUNDED)):
            return named
        if (factor, offset) == (1, 0):
            raise ValueError(
                f"the FMU defines {name} as {in_base_units(defined)}, without the factor of "
                f"{named.factor:.6g} that the name implies"
            )
    # Under its own name it would be taken for the other unit wherever only the name is kept.
    return replace(defined, name=name + REDEFINED)


def _is_misread(defined: Unit) -> bool:
    """OpenModelica reads a name that it does not know as prefixes: ppm is a pico-picometre."""
    prefixes, stem = defined.name[:-1], defined.name[-1]
    if len(prefixes) < 2 or not all(prefix in PREFIXES for prefix in prefixes):
        return False
    unit = any_unit(stem)
    factor = math.prod(PREFIXES[prefix] for prefix in prefixes) * unit.factor
    return unit.dimension == defined.dimension and math.isclose(factor, defined.factor)


def contradicts(stated: Unit, declared: Unit) -> bool:
    """Whether a user's unit is at odds with the one that a file declares for the same numbers.

    A placeholder such as ``-`` or an unknown spelling declares nothing, and ``bar`` may be gauge.
    """
    if not is_known(declared) or (declared == parse_unit("-") and declared.name != "fraction"):
        return False
    may_be_gauge = stated.dimension == parse_unit("Pa").dimension and not _says_reference(declared)
    try:
        return conversion(declared, stated, difference=may_be_gauge) != SAME
    except ValueError:
        return True


def _says_reference(pressure: Unit) -> bool:
    """Whether its name says what it counts from, as ``barG`` and ``bar abs`` do."""
    return bool(pressure.offset) or "abs" in pressure.name.lower()
