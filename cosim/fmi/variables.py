"""The variables of a model description, in one form for FMI 1, 2 and 3."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element

from cosim.fmi.model import BaseUnit, Clock, Value, Variable

MOST_VARIABLES = 1_000_000
SI_BASE = ("kg", "m", "s", "A", "K", "mol", "cd", "rad")
TYPES = {"Real": "Float64", "Integer": "Int32"} | {
    name: name
    for name in (
        *("Float32", "Float64", "Boolean", "String", "Binary", "Enumeration", "Clock"),
        *(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)),
    )
}


def is_true(text: str | None) -> bool:
    """Read an XML Boolean."""
    return text in ("true", "1", "True")


class VariableReader:
    """Turns each element of ``ModelVariables`` into the scalars that it stands for."""

    def __init__(self, root: Element, version: int, sizes: Mapping[str, int]) -> None:
        """`sizes` are the values given to structural parameters, by reference."""
        self._version, self._sizes = version, sizes
        self._count = 0
        self.elements = root.findall("ModelVariables/*")
        structural = root.iterfind("ModelVariables/UInt64")
        self._by_reference = {element.get("valueReference"): element for element in structural}
        self._types = {
            declared.get("name"): (declared if version == 3 else next(iter(declared), declared))
            for declared in root.iterfind("TypeDefinitions/*")
        }
        self._items = {name: _items(declared) for name, declared in self._types.items()}
        self._units = {
            unit.get("name"): _base_unit(base)
            for unit in root.iterfind("UnitDefinitions/Unit")
            for base in unit.iterfind("BaseUnit")
        }

    def read(self, element: Element) -> list[Variable]:
        """The element's scalar, or all those of its array; raises `ValueError`."""
        try:
            if self._version < 3:
                for typed in element:
                    if typed.tag in TYPES:
                        return [self._scalar(element, typed, typed.get("start"))]
                raise ValueError("it has no type")
            return self._read_fmi3(element)
        except KeyError as error:
            raise ValueError(f"variable {element.get('name')!r} lacks {error}") from None
        except ValueError as error:
            raise ValueError(f"variable {element.get('name')!r}: {error}") from None

    def aliases(self, element: Element, scalars: list[Variable]) -> Iterator[Variable]:
        """FMI 3's other names for `scalars`. They are no further inputs or outputs."""
        for alias in element.findall("Alias"):
            self._make_room(len(scalars))
            for scalar in scalars:
                subscript = scalar.name.removeprefix(element.attrib["name"])
                yield replace(scalar, name=alias.get("name", "") + subscript, causality="local")

    def clocks(self, scalars: Mapping[str, Sequence[Variable]]) -> Iterator[Clock]:
        """FMI 3's clocks. `scalars` are all variables, by reference."""
        clocked: dict[str, list[Variable]] = defaultdict(list)
        for element in self.elements:
            for reference in element.get("clocks", "").split():
                if element.tag not in ("Clock", "Binary"):
                    clocked[reference] += scalars[element.attrib["valueReference"]]
        for element in (one for one in self.elements if one.tag == "Clock"):
            traits, own = self._traits(element), clocked[element.attrib["valueReference"]]
            is_input = traits.get("causality") == "input"
            yield Clock(
                traits["name"],
                int(traits["valueReference"]),
                is_input,
                traits.get("intervalVariability", "triggered") if is_input else "triggered",
                _seconds(traits, "interval"),
                _seconds(traits, "shift") or 0.0,
                tuple(one for one in own if one.tunable),
                tuple(one for one in own if not one.tunable),
            )

    def _traits(self, typed: Element) -> dict[str, str]:
        declared = self._types.get(typed.get("declaredType", ""))
        return typed.attrib if declared is None else declared.attrib | typed.attrib

    def _read_fmi3(self, element: Element) -> list[Variable]:
        start = element.get("start")
        if not len(element):
            return [self._scalar(element, element, start)]
        texts = start.split() if start else [s.get("value", "") for s in element.findall("Start")]
        first = self._scalar(element, element, texts[0] if texts else None)
        shape = [self._extent(dimension) for dimension in element.findall("Dimension")]
        if not shape:
            return [first]
        size = math.prod(shape)
        self._make_room(size)
        starts = tuple(_value(first.type, text) for text in texts)
        if len(starts) != size:  # one value for all, or an array that was resized
            starts = (first.start if len(set(starts)) == 1 else None,) * size
        subscripts = itertools.product(*(range(1, extent + 1) for extent in shape if size))
        return [
            replace(
                first,
                name=f"{first.name}[{','.join(map(str, subscript))}]",
                start=start_value,
                array=starts,
                index=index,
            )
            for index, (start_value, subscript) in enumerate(zip(starts, subscripts, strict=False))
        ]

    def _make_room(self, count: int) -> None:
        self._count += count
        if self._count + len(self.elements) > MOST_VARIABLES:
            raise ValueError(
                f"the FMU has more than {MOST_VARIABLES:,} scalars, which is the limit"
            )

    def _extent(self, dimension: Element) -> int:
        if "start" not in dimension.attrib:  # a structural parameter gives it
            if (reference := dimension.attrib["valueReference"]) in self._sizes:
                return self._sizes[reference]
            dimension = self._by_reference[reference]
        return max(0, int(dimension.attrib["start"]))

    def _scalar(self, element: Element, typed: Element, start: str | None) -> Variable:
        own = element.attrib
        kind = TYPES[typed.tag]
        traits = self._traits(typed)
        causality, variability = self._role(own, kind, start is not None)
        unit = traits.get("unit") or None
        return Variable(
            own["name"],
            int(own["valueReference"]),
            kind,
            causality,
            variability,
            _settable(own, causality, variability, start is not None),
            None if start is None else _value(kind, start),
            unit,
            self._units.get(unit),
            is_true(traits.get("relativeQuantity")),
            own.get("description", ""),
            own.get("alias") == "negatedAlias",
            min=_value("Float64", traits["min"]) if "min" in traits else None,
            max=_value("Float64", traits["max"]) if "max" in traits else None,
            items=self._items.get(traits.get("declaredType"), ()) if kind == "Enumeration" else (),
            guess=own.get("initial") == "approx",
            clocked=kind == "Clock" or bool(own.get("clocks")),
        )

    def _role(self, own: Mapping[str, str], kind: str, has_start: bool) -> tuple[str, str]:
        """Causality and variability, in FMI 2's words."""
        causality = own.get("causality", "local")
        variability = own.get("variability") or ("continuous" if kind[0] == "F" else "discrete")
        if self._version > 1:
            if "variability" not in own and causality.lower().endswith("parameter"):
                variability = "fixed"
            return causality, variability
        if variability == "parameter":
            variability = "fixed"
            if causality != "output":
                free = has_start and own.get("fixed") != "false"
                causality = "parameter" if free else "calculatedParameter"
        second_input = causality == "input" and own.get("alias", "noAlias") != "noAlias"
        if second_input or causality in ("internal", "none"):
            causality = "local"
        return causality, variability


def _settable(own: Mapping[str, str], causality: str, variability: str, has_start: bool) -> bool:
    if variability == "constant" or causality == "independent":
        return False
    return causality in ("input", "parameter") or (has_start and own.get("initial") != "calculated")


def _items(declared: Element) -> tuple[tuple[str, int], ...]:
    """FMI 1 numbers them from 1. Those of a type that cannot be read are not enforced."""
    items: Iterable[tuple[int, Element]] = enumerate(declared.iterfind("Item"), 1)
    try:
        return tuple((item.get("name", ""), int(item.get("value", n))) for n, item in items)
    except ValueError:
        return ()


def _seconds(traits: Mapping[str, str], name: str) -> float | None:
    """A clock's interval or shift, from the exact fraction if there is one."""
    if f"{name}Counter" in traits and int(traits.get("resolution", 0)):
        return int(traits[f"{name}Counter"]) / int(traits["resolution"])
    return float(traits[f"{name}Decimal"]) if f"{name}Decimal" in traits else None


def _value(kind: str, text: str) -> Value | None:
    """A start value. One that cannot be read is no reason to refuse an FMU that runs."""
    try:
        if kind[0] == "F":
            return float(text)
        if kind in ("String", "Binary"):
            return text
        return is_true(text) if kind == "Boolean" else int(text)
    except ValueError:
        return None


def _base_unit(base: Element) -> BaseUnit | None:
    try:
        exponents = tuple(int(base.get(symbol, "0")) for symbol in SI_BASE)
        return BaseUnit(exponents, float(base.get("factor", "1")), float(base.get("offset", "0")))
    except ValueError:
        return None
