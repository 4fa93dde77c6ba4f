"""Whether a controller stays the same block with other options. This runs in a worker."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cosim.plan import PythonLaw
from cosim.scenario.reading.options import options_of
from cosim.simulation.actors import arguments_of


def options_alike(law: PythonLaw, changes: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The options of `law` after each change of numbers or quantities, in its class's units.

    It raises `ValueError` if the class would then declare another period or other signals.
    """
    kind = law.code.load()

    def declared(options: Mapping[str, Any]) -> str:
        one = kind(**arguments_of(options))
        return repr((one.period, one.reads, one.optional, one.fallbacks, one.writes, one.records))

    def changed(change: Mapping[str, Any]) -> dict[str, Any]:
        options = {**law.options, **change}
        has_units = any(isinstance(value, str) for value in change.values())
        return options_of(kind, options, {"": Path()}) if has_units else options

    choices = [*map(changed, changes)]
    if len({*map(declared, [law.options, *choices])}) > 1:
        raise ValueError("the options change the wiring")
    return choices
