"""Writes a plant file for a person to finish."""

import json
import re
from collections.abc import Iterator, Mapping

from cosim.fmi import Description, Variable
from cosim.inspection.matching import SAME_NAME, Fit, Match, converts, start_temperature
from cosim.inspection.words import PURE, declared_unit, likely_unit
from cosim.report.text import printable
from cosim.scenario.reading.ports import may_be_gauge
from cosim.units import Unit, parse_unit

TODO = "TODO"
"""No key accepts it as a value, so a draft does not run before its gaps are filled."""
UNIT_GUESS = "GUESS: the unit, from the name or description"
AMBIENT = "ambient_temperature"


def draft(description: Description, fmu: str, fit: Fit | None, interface: str) -> str:
    """The text of a plant file that refers to its FMU and its interface by these names."""
    lines = [f"fmu: {_quoted(fmu)}"]
    if fit is None:
        lines += _own_ports(description)
    else:
        if fit.as_controller:
            period = f"{description.step:g} s  # GUESS: its own step" if description.step else TODO
            lines += [f"# A controller for {fit.interface.name}.", f"period: {period}"]
        else:
            lines.append(f"interface: {_quoted(interface)}")
        lines += _section("inputs", _mapped(description, fit, fit.inputs))
        lines += _section("outputs", _mapped(description, fit, fit.outputs))
        lines += _section("parameters", _parameters(description, fit))
        if fit.interface.actuators and not fit.as_controller:
            lines += _actuator_hint(fit)
    text = "\n".join(lines) + "\n"
    marked = "GUESS" in text or TODO in text
    return "# A draft: check each GUESS, and replace each TODO.\n" * marked + text


def _section(title: str, entries: Iterator[str]) -> list[str]:
    lines = [f"  {entry}" for entry in entries]
    empty = all(line.startswith("  #") for line in lines)
    return ["", f"{'# ' * empty}{title}:", *lines] if lines else []


def _own_ports(description: Description) -> list[str]:
    """Every port as a signal, under a name that formulas and controllers can use."""
    used: set[str] = set()

    def entries(causality: str) -> Iterator[str]:
        for variable in description.variables.values():
            if variable.causality == causality and variable.numeric:
                name = re.sub(r"\W+", "_", variable.name.removeprefix("expseu_.")).strip("_")
                name = name if name.isidentifier() and name != "time" else f"signal_{name}"
                while name in used:
                    name += "_"
                used.add(name)
                yield _entry(name, variable, *_unit_keys(description, variable, None))

    return _section("inputs", entries("input")) + _section("outputs", entries("output"))


def _mapped(description: Description, fit: Fit, side: Mapping[str, Match | None]) -> Iterator[str]:
    for name, match in side.items():
        signal = fit.interface.signals[name]
        if match:
            keys, notes = _unit_keys(description, match.variable, signal.unit)
            if match.score < SAME_NAME:
                guess = f"GUESS: {match.variable.description or 'by its name'}"
                notes = [guess, *(note for note in notes if note != UNIT_GUESS)]
            yield _entry(name, match.variable, keys, notes)
        elif not fit.as_controller:
            about = f"{_comment(signal.description)} [{signal.unit}]"
            follows = isinstance(signal.default, str) and side is fit.outputs
            instead = f"; without one, it is {_comment(str(signal.default))}" if follows else ""
            yield f"# {name}: no variable found for: {about}{instead}"


def _unit_keys(
    description: Description, variable: Variable, wanted: Unit | None
) -> tuple[dict[str, str], list[str]]:
    """The keys that bring a variable to a unit like `wanted`, and remarks on them."""
    keys, notes = {}, []
    unit = likely_unit(variable)
    if unit and unit != declared_unit(variable):
        keys["unit"] = _quoted(unit.name)
        notes.append(UNIT_GUESS)
    # Amesim calls every signal port's unit null; only for a valve may that mean a fraction.
    placeholder = unit == PURE and wanted and wanted.dimension and wanted != parse_unit("steps")
    if wanted and (unit is None or placeholder):
        cause = f"calls it {variable.unit}" if variable.unit else "gives none"
        return {"unit": TODO}, [f"unit: the variable's, such as {wanted}; the FMU {cause}"]
    if wanted and unit and not converts(unit, wanted):
        size = "a value of 1" if unit == PURE else f"1 {unit}"
        return {"unit": _quoted(wanted.name), "scale": TODO}, [
            f"scale: how many {wanted} {size} is"
        ]
    if unit and may_be_gauge(unit.name, description):
        keys["gauge"] = TODO
        notes.append(f"gauge: true or false; Amesim's {unit} usually is")
    return keys, notes


def _entry(
    name: str, variable: Variable, keys: Mapping[str, str], notes: list[str], *, first: str = ""
) -> str:
    pairs = [
        first or f"variable: {_quoted(variable.name)}",
        *(f"{k}: {v}" for k, v in keys.items()),
    ]
    value = f"{{{', '.join(pairs)}}}" if keys or first else _quoted(variable.name)
    return f"{_quoted(name)}: {value}" + (f"  # {_comment('; '.join(notes))}" if notes else "")


def _parameters(description: Description, fit: Fit) -> Iterator[str]:
    mapped = {match.variable.name for match in fit.matches}
    # A spare input may be the very one for a signal that found none, so it is not held unasked.
    doubtful = fit.as_controller or not all(fit.inputs.values())
    for variable in description.variables.values():
        if variable.causality == "input" and variable.numeric and variable.name not in mapped:
            start = json.dumps(variable.start or 0)
            about = _comment(variable.description and f" ({variable.description})")
            if doubtful:
                value = f"{TODO}  # an input{about}: map it above, or hold it here, as at {start}"
            else:
                value = f"{start}  # GUESS: a spare input{about}, held at its start value"
            yield f"{_quoted(variable.name)}: {value}"
    if (
        fit.inputs.get(AMBIENT)
        and not fit.as_controller
        and (start_at := start_temperature(description))
    ):
        keys, notes = _unit_keys(description, start_at, parse_unit("K"))
        notes.insert(0, "GUESS: it starts soaked at the ambient temperature")
        yield _entry(start_at.name, start_at, keys, notes, first=f"signal: {AMBIENT}")


def _actuator_hint(fit: Fit) -> list[str]:
    guess = "# GUESS: this plant has the interface's limits. If not, give its own:"
    lines = ["", guess, "# actuators:"]
    for name, limits in fit.interface.actuators.items():
        unit = fit.interface.signals[name].unit
        off = "" if limits.off is None else f", off: {limits.off:g} {unit}"
        ends = f"min: {limits.min:g} {unit}, max: {limits.max:g} {unit}"
        lines.append(f"#   {name}: {{{ends}{off}}}")
    return lines


def _quoted(text: str) -> str:
    plain = re.fullmatch(r"[A-Za-z_][\w./@-]*", text, re.ASCII)
    if plain and text.lower() not in ("true", "false", "null"):
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _comment(text: str) -> str:
    return printable(re.sub(r"\s+", " ", text))
