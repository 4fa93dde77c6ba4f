"""The keys of an interface."""

from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
)

from cosim.scenario.reading.schema.analysis import AnalysisKeys
from cosim.scenario.reading.schema.base import Quantity, Range, Text, key, listed
from cosim.scenario.reading.schema.plants import Actuator, FormulaEntry
from cosim.scenario.reading.schema.requirements import RequirementEntry

Alternatives = Annotated[
    list[FormulaEntry], BeforeValidator(listed, list[FormulaEntry] | FormulaEntry)
]


class SignalEntry(Range):
    """A signal of an interface. `min` and `max` bound what is plausible."""

    unit: Text = Field(description="Its unit.")
    default: Any = key("A quantity, or `{signal: name}`, for when nothing writes it.")
    prefer: str | None = key("For an input: a signal that is taken instead, if a plant writes it.")
    rate_of: str | None = key(
        "For an input with a default: another, whose change over the coming second it is while "
        "that comes from a table. The table is then interpolated, and taken at each second."
    )
    tolerance: Quantity = key("How far it may move from its baseline.")
    description: Text = key("What it is.", "")


class InterfaceFile(AnalysisKeys):
    """What all plants of one kind share: signals, actuators, metrics and plots."""

    signals: dict[str, Alternatives] = key(  # type: ignore[assignment]
        "Formulas for signals that nothing else writes; of a list, the first that the run can use.",
        {},
    )
    inputs: dict[str, SignalEntry] = key("Signals into the plant.", {})
    outputs: dict[str, SignalEntry] = key("Signals out of the plant.", {})
    setpoints: dict[str, SignalEntry] = key("Signals for controllers and metrics.", {})
    actuators: dict[str, Actuator] = key("The inputs that controllers move.", {})
    requirements: dict[str, RequirementEntry] = key(
        "What every run has to meet, unless its scenario has one of the same name.", {}
    )
    headline: list[str] = key("The metrics that matter most, which lead its reports.", [])
    protection: str | None = key("A controller that acts last in every closed-loop run.")
