"""The keys of sensors."""

from typing import Literal

from pydantic import Field

from cosim.scenario.reading.schema.base import Quantity, Section, Span, key


class FaultEntry(Span):
    """A time in which a sensor fails."""

    kind: Literal["stuck", "dropout"] = Field(
        description="Whether it keeps its last reading, or reads `value`."
    )
    value: Quantity = key("What it reads during a dropout; 0 by default.")


class SensorEntry(Section):
    """What stands between a signal and the controllers. Metrics get the true value."""

    noise: Quantity = key("The standard deviation of seeded white noise.")
    lag: Quantity = key("The time constant of a first-order lag.")
    bias: Quantity = key("A constant error.")
    quantum: Quantity = key("Readings are multiples of this.")
    period: Quantity = key("The time between two samples; each is held until the next arrives.")
    delay: Quantity = key("How long a reading takes to arrive.")
    faults: list[FaultEntry] = key("Times in which it is stuck or drops out.", [])
