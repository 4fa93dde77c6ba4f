"""Units as people and FMUs spell them, and the conversions between them."""

from cosim.units.definitions import contradicts, defined_unit
from cosim.units.quantities import convert, parse_quantity, parse_time, split_quantity
from cosim.units.spellings import any_unit, difference_unit, gap_name, is_known, parse_unit
from cosim.units.unit import (
    ATMOSPHERE,
    BASE,
    COLDEST,
    SAME,
    Affine,
    Unit,
    as_difference,
    conversion,
    product,
    unmarked,
)

__all__ = [
    "ATMOSPHERE",
    "BASE",
    "COLDEST",
    "SAME",
    "Affine",
    "Unit",
    "any_unit",
    "as_difference",
    "contradicts",
    "conversion",
    "convert",
    "defined_unit",
    "difference_unit",
    "gap_name",
    "is_known",
    "parse_quantity",
    "parse_time",
    "parse_unit",
    "product",
    "split_quantity",
    "unmarked",
]
