"""What the names and descriptions of variables say, in the words that interfaces use."""

import functools
import re

from cosim.fmi import Variable
from cosim.scenario.reading.ports import unit_of
from cosim.units import Unit, is_known, parse_unit

PURE = parse_unit("1")

# A word, and its other spellings and abbreviations. Modelica's, Simulink's and German ones occur.
_GLOSSARY = {
    "temperature": "t temp tmp theta temperatur",
    "pressure": "p pr pres press druck",
    "power": "pwr pow leistung consumption capacity",
    "power electrical": "pel pelec",
    "electrical": "el elec electric",
    "speed": "n w omega rpm rev spd drehzahl",
    "velocity": "v vel wind",
    "flow": "flowrate",
    "air flow": "airflow vdot vflow qv volumenstrom",
    "air": "luft",
    "heat": "q qdot heating thermal duty",
    "heat power": "heizleistung",
    "opening": "x pos position open lift stroke",
    "valve": "eev exv txv valves vlv expansion throttle ventil",
    "compressor": "comp cmp compr verdichter kompressor",
    "ambient": "amb outdoor outside ext exterior env oat aussen umgebung",
    "inlet": "intake entering return",
    "supply": "sup vent duct delivery sat zuluft",
    "discharge": "dis disch high hp hochdruck",
    "intermediate": "int inter mid middle medium interstage mp",
    "face": "frontal",
    "evaporator": "evap",
    "cabin": "cab interior kabine",
    "humidity": "rh phi hum",
    "blower": "fan",
    "vehicle": "veh car",
    "recirculation": "recirc rec",
    "setpoint": "sp set ref target soll demand",
    "start": "init initial",
    "1": "first one",
    "2": "second",
}
_MEANINGS = {other: word for word, others in _GLOSSARY.items() for other in others.split()}
_FILLERS = frozenset(["a", "an", "and", "as", "at", "for", "from", "in", "into", "of", "the", "to"])
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|[A-Z]|\d+")
_IN_DESCRIPTION = re.compile(r"\[([^\[\]]+)\]|\(([^()]+)\)\s*$|\bin (\S+)\s*$")
_NAME_SUFFIXES = {"kgps": "kg/s", "m3h": "m3/h", "mps": "m/s", "radps": "rad/s"} | {
    name: name
    for name in ("K", "degC", "degF", "Pa", "kPa", "MPa", "bar", "barA", "W", "kW", "rpm", "steps")
}


@functools.lru_cache(maxsize=4096)
def name_words(name: str) -> frozenset[str]:
    """The words in a name such as ``T_amb``, ``pDis``, ``Tsup`` or ``EEV1``."""
    found: set[str] = set()
    for token in _WORD.findall(name.removeprefix("expseu_")):
        found.update(_name_meaning(token).split())
    return frozenset(found)


@functools.lru_cache(maxsize=4096)
def _name_meaning(token: str) -> str:
    word = token.lower()
    if token == "P":
        return "power"
    if word == "in":
        return "inlet"
    symbol, rest = word[0], word[1:]
    if word not in _MEANINGS and symbol in _MEANINGS and len(rest) > 1:
        index = _name_meaning(rest) if rest in ("in", *_MEANINGS, *_GLOSSARY) else None
        if index:  # a symbol and its index, as in Tamb
            return f"{_name_meaning(token[0])} {index}"
    return _MEANINGS.get(word, word)


@functools.lru_cache(maxsize=4096)
def prose_words(text: str) -> frozenset[str]:
    """The words in a description, without its unit."""
    tokens = {token.lower() for token in _WORD.findall(re.sub(r"\[[^\[\]]*\]", "", text))}
    spelled = (token for token in tokens - _FILLERS if len(token) > 1 or token.isdigit())
    return frozenset(word for token in spelled for word in _MEANINGS.get(token, token).split())


def likely_unit(variable: Variable) -> Unit | None:
    """The declared unit; in place of none, or of a placeholder such as ``null``, a hinted one."""
    unit = declared_unit(variable)
    return (_hinted_unit(variable) or unit) if unit in (None, PURE) else unit


def _hinted_unit(variable: Variable) -> Unit | None:
    """The unit that a variable's description or name mentions: ``speed [rev/min]``, ``T_degC``."""
    spellings = ["".join(groups) for groups in _IN_DESCRIPTION.findall(variable.description)]
    for spelling in [
        *reversed(spellings),
        _NAME_SUFFIXES.get(variable.name.rpartition("_")[2], ""),
    ]:
        try:
            return parse_unit(spelling)
        except ValueError:
            continue
    return None


def declared_unit(variable: Variable) -> Unit | None:
    """The unit that the FMU gives a variable, unless it is unknown or contradicts itself."""
    try:
        unit = unit_of(variable)
    except ValueError:
        return None
    return unit if unit and is_known(unit) else None
