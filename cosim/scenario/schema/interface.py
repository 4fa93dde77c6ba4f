"""The keys of an interface."""

from typing import Any

from pydantic import (
    Field,
)

from cosim.scenario.schema.analysis import Analysis
from cosim.scenario.schema.base import Quantity, Range, Text, key
from cosim.scenario.schema.plants import Actuator


class Signal(Range):
    """A signal of an interface. `min` and `max` bound what is plausible."""

    unit: Text = Field(description="Its unit.")
    default: Any = key("A quantity, or `{signal: name}`, for when nothing writes it.")
    tolerance: Quantity = key("How far it may move from its baseline.")
    description: Text = key("What it is.", "")


class Interface(Analysis):
    """The contract between a kind of plant and its scenarios."""

    inputs: dict[str, Signal] = key("Signals into the plant.", {})
    outputs: dict[str, Signal] = key("Signals out of the plant.", {})
    setpoints: dict[str, Signal] = key("Signals for controllers and metrics.", {})
    actuators: dict[str, Actuator] = key("The inputs that controllers move.", {})
    protection: str | None = key("A controller that acts last in every closed-loop run.")
