"""Guesses which variable stands for which signal of an interface."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from cosim.fmi import Description, Variable
from cosim.inspection.words import likely_unit, name_words, prose_words
from cosim.scenario.reading.interface import Interface
from cosim.units import Unit, conversion, parse_unit

SAME_NAME = 3.0
ENOUGH = 0.55
"""The score of a variable that has all the words of a signal's name is 1, before any bonus."""
ENOUGH_FOR_A_LOCAL = 1.2
FEWEST_MATCHES = 3
LACKING = 0.25
"""What a signal without a variable costs, so that a larger interface does not win by its size."""

# What a unit says of a variable, though its name may not.
_QUANTITIES = {
    parse_unit(unit).dimension: frozenset(words.split())
    for unit, words in [
        ("K", "temperature"),
        ("Pa", "pressure"),
        ("W", "power"),
        ("rpm", "speed"),
        ("m/s", "velocity speed"),
        ("m3/s", "flow"),
        ("steps", "opening"),
    ]
}
_GENERAL = frozenset().union(*_QUANTITIES.values())


@dataclass(frozen=True)
class Match:
    """A variable for a signal."""

    variable: Variable
    score: float


@dataclass(frozen=True)
class Fit:
    """An FMU against an interface: for each signal its variable, or None."""

    interface: Interface
    as_controller: bool
    inputs: Mapping[str, Match | None]
    outputs: Mapping[str, Match | None]

    @property
    def matches(self) -> list[Match]:
        """All that were found."""
        return [match for match in (*self.inputs.values(), *self.outputs.values()) if match]

    @property
    def score(self) -> float:
        """That of all its matches."""
        return sum(match.score for match in self.matches)

    @property
    def lacking(self) -> int:
        """How many signals have no variable."""
        return len(self.inputs) + len(self.outputs) - len(self.matches)


def best_fit(
    description: Description, interfaces: Iterable[Interface], *, insist: bool
) -> Fit | None:
    """The likeliest interface and role. Unless told to `insist`, none for a poor fit."""
    inputs, outputs, others = (
        [v for v in description.variables.values() if v.causality == causality and v.numeric]
        for causality in ("input", "output", "local")
    )
    given, offered = _clues(inputs), _clues(outputs)
    fits = []
    for interface in interfaces:
        definition = interface.definition
        readable = [*definition.outputs, *definition.setpoints, *definition.inputs]
        for as_controller, reads, writes in [
            (False, [*definition.inputs], [*definition.outputs]),
            (True, readable, [*definition.actuators]),
        ]:
            sides = _assign(interface, reads, given), _assign(interface, writes, offered)
            if not as_controller or any(sides[1].values()):
                fits.append(Fit(interface, as_controller, *sides))
    fit = max(fits, key=lambda fit: fit.score, default=None)
    if fit is None:
        return None
    rivals = [one for one in fits if one.as_controller == fit.as_controller]
    fit = max(rivals, key=lambda one: one.score - LACKING * one.lacking)
    possible = min(len(inputs) + len(outputs), len(fit.inputs) + len(fit.outputs))
    if not insist and len(fit.matches) < max(FEWEST_MATCHES, possible / 2):
        return None
    if fit.as_controller or all(fit.outputs.values()):
        return fit
    lacking = [name for name, match in fit.outputs.items() if match is None]
    found = _assign(fit.interface, lacking, _clues(others), ENOUGH_FOR_A_LOCAL)
    return Fit(fit.interface, False, fit.inputs, {**fit.outputs, **found})


def start_temperature(description: Description) -> Variable | None:
    """The parameter that sets the whole model's first temperature, if there seems to be one."""
    parameters = (v for v in description.variables.values() if v.causality == "parameter")
    outermost = _clues([variable for variable in parameters if "." not in variable.name])
    found = [clues.variable for clues in outermost if {"start", "temperature"} <= clues.words]
    return found[0] if len(found) == 1 else None


def converts(source: Unit, target: Unit) -> bool:
    """Whether two units measure the same thing."""
    try:
        conversion(source, target)
    except ValueError:
        return False
    return True


@dataclass(frozen=True)
class _Clues:
    variable: Variable
    unit: Unit | None
    words: frozenset[str]


def _clues(variables: Sequence[Variable]) -> list[_Clues]:
    found = []
    for variable in variables:
        unit = likely_unit(variable)
        words = name_words(variable.name) | prose_words(variable.description)
        if unit and unit.dimension in _QUANTITIES:
            words = words - _GENERAL | _QUANTITIES[unit.dimension] | words & {"flow"}
        found.append(_Clues(variable, unit, words))
    return found


def _assign(
    interface: Interface, names: Iterable[str], candidates: Sequence[_Clues], enough: float = ENOUGH
) -> dict[str, Match | None]:
    """Pair signals with variables, the best pairs first."""
    matches: dict[str, Match | None] = dict.fromkeys(names)
    pairs = [
        (score, wanted.name, clues.variable)
        for wanted in (_Wanted(interface, name) for name in matches)
        for clues in candidates
        if (score := wanted.score(clues)) >= enough
    ]
    taken = set()
    for score, name, variable in sorted(pairs, key=lambda pair: -pair[0]):
        if matches[name] is None and variable.name not in taken:
            matches[name] = Match(variable, score)
            taken.add(variable.name)
    return matches


class _Wanted:
    """A signal, and what tells it from the others of its interface."""

    def __init__(self, interface: Interface, name: str) -> None:
        signal = interface.signals[name]
        others = {key: other for key, other in interface.signals.items() if key != name}
        uses = Counter(word for other in others for word in name_words(other))
        self.name, self.unit = name, signal.unit
        self.weights = {word: (1 + uses[word]) ** -0.5 for word in name_words(name)}
        """A word that many signals have tells little."""
        self.described = prose_words(signal.description) - self.weights.keys() - _GENERAL
        self.foreign = uses.keys() - self.weights.keys() - self.described - _GENERAL
        rivals = [other for other in others.values() if other.unit.dimension == self.unit.dimension]
        self.rivalled = bool(rivals)
        self.telling = self.weights.keys() - _GENERAL | self.described.difference(
            *(prose_words(rival.description) for rival in rivals)
        )

    def score(self, clues: _Clues) -> float:
        """How well a variable fits."""
        if self.name.lower() == clues.variable.name.lower():
            return SAME_NAME
        words, weights = clues.words, self.weights
        if words.isdisjoint(weights):
            return 0.0
        score = sum(weights[word] for word in words & weights.keys()) / sum(weights.values())
        score += 0.1 * len(words & self.described) - 0.05 * len(words & self.foreign)
        # A quantity alone does not tell one temperature from another.
        told = not (self.rivalled and words.isdisjoint(self.telling))
        if clues.unit and converts(clues.unit, self.unit):
            return score + 0.2 if told else 0.0
        if clues.unit and clues.unit.dimension:
            # Mass flow for volume flow, say: only the very words make that worth a formula.
            return 0.6 * score
        named = words & _GENERAL
        other_quantity = named and not named & _QUANTITIES.get(self.unit.dimension, _GENERAL)
        return score if told and not other_quantity else 0.0
