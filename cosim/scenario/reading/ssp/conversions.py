"""What happens to a value on a connection or in a mapping: units first, then a transformation."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from cosim.scenario.reading.ssp.files import Element
from cosim.units import BASE, SAME, Affine, Unit, any_unit, conversion, defined_unit, parse_unit
from cosim.units.definitions import REDEFINED

TRANSFORMATIONS = (
    "LinearTransformation BooleanMappingTransformation IntegerMappingTransformation "
    "EnumerationMappingTransformation"
)

Units = Mapping[str, Element]
"""The definitions in one file, by name."""


def units_in(root: Element) -> Units:
    """Those that a system description or a parameter set defines."""
    return {unit["name"]: unit for unit in root.members("Units", "Unit")}


def unit_named(typed: Element, units: Units) -> Unit | None:
    """The unit of an element such as ``<Real unit="K"/>``. Its definition wins over its name."""
    if not (name := typed.get("unit")).strip():
        return None
    spelling = name.strip().removeprefix("[").removesuffix("]")
    if name in units:
        units[name].check_children("BaseUnit DisplayUnit")
    for base in units[name].all("BaseUnit") if name in units else ():
        exponents = tuple(int(base.number(one, 0)) for one in BASE[:8])
        factor, offset = base.number("factor", 1), base.number("offset", 0)
        try:
            return defined_unit(spelling, exponents, factor, offset)
        except ValueError as clash:
            base.refuse(f"{str(clash).replace('the FMU', 'the file')}; mend the definition")
    return any_unit(spelling)


def unit_conversion(source: Unit | None, target: Unit | None) -> Affine:
    """As `conversion`. But a missing unit fits any, and so may an angle, as the standard says."""
    if source is None or target is None or parse_unit("-").name in (source.name, target.name):
        return SAME
    try:
        return conversion(source, target)
    except ValueError:
        if is_spelt_alike(source, target):  # exporters get definitions wrong, but hardly names
            return SAME
        return conversion(_without_angle(source), _without_angle(target))


def is_spelt_alike(first: Unit, second: Unit) -> bool:
    """Whether two units have one name, however their files define it."""
    return first.name.removesuffix(REDEFINED) == second.name.removesuffix(REDEFINED)


def _without_angle(unit: Unit) -> Unit:
    return replace(unit, dimension=tuple(one for one in unit.dimension if one[0] != "rad"))


@dataclass(frozen=True)
class Transformation:
    """That of a connection or of a mapping's entry, or none."""

    converts_units: bool = True
    linear: Affine = SAME
    table: Mapping[float | str, float | str] = field(default_factory=dict)
    """Booleans and integers are numbers here, and an enumeration's items are names."""

    def way(self, source: Unit | None, target: Unit | None) -> Affine:
        """All but the table; `ValueError` if the units do not fit."""
        try:
            units = unit_conversion(source, target) if self.converts_units else SAME
        except ValueError:
            raise ValueError(
                f"{source} does not convert to {target}; mend one of the units, or pass the "
                'number as it is with suppressUnitConversion="true"'
            ) from None
        return units.then(self.linear) if units != SAME else self.linear


def transformation_in(owner: Element) -> Transformation:
    """What a Connection or a MappingEntry asks for."""
    owner.check_children(TRANSFORMATIONS)
    plain = Transformation(not owner.flag("suppressUnitConversion"))
    found = [child for child in owner.children if child.tag in TRANSFORMATIONS.split()]
    if not found:
        return plain
    if len(found) > 1:
        found[1].refuse("there are two transformations; keep one")
    given = found[0]
    if given.tag == "LinearTransformation":
        return replace(plain, linear=Affine(given.number("factor", 1), given.number("offset", 0)))

    def value(entry: Element, side: str) -> float | str:
        text = entry[side]
        if given.tag.startswith("Enumeration"):
            return text
        return float(entry.flag(side)) if given.tag.startswith("Boolean") else entry.number(side, 0)

    given.check_children("MapEntry")
    table: dict[float | str, float | str] = {}
    for entry in given.all("MapEntry"):
        target = value(entry, "target")
        if table.setdefault(value(entry, "source"), target) != target:
            entry.refuse(f"{entry['source']} is mapped twice; keep one entry")
    return replace(plain, table=table)
