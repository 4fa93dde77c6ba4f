"""The keys of inputs and sensors."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    Tag,
    WithJsonSchema,
    create_model,
)

from cosim.scenario.reading.schema.base import Model, Quantity, Span, Text, key
from cosim.tables.settings import SETTINGS


class Ramp(Model):
    """A ramp in a schedule, which begins at the time of its key."""

    ramp_to: Quantity = Field(description="The value at its end.")
    over: Quantity = Field(description="How long it takes.")
    start: Quantity = key("For a ramp at 0 s, the value that it starts from.", alias="from")


class _CsvInput(Model):
    csv: str = Field(description="The file.")
    column: Text | None = key("The column; by default the one with the signal's name.")
    unit: Text | None = key("Its unit, where the file gives none.")
    between: Literal["hold", "linear"] = key("What applies between two rows.", "hold")
    if TYPE_CHECKING:
        time: str | None


def _table_keys() -> dict[str, Any]:
    return {
        name: (
            Annotated[
                Any, AfterValidator(about["parse"]), WithJsonSchema({"type": about["types"]})
            ],
            key(about["meaning"]),
        )
        for name, about in SETTINGS.items()
    }


if TYPE_CHECKING:
    CsvInput = _CsvInput
else:
    CsvInput = create_model(
        "CsvInput", __base__=_CsvInput, __doc__="An input from a CSV file.", **_table_keys()
    )
Column = CsvInput


def _shape(value: Any) -> str:
    if not isinstance(value, dict):
        return "<value>"
    return "<column>" if {"csv", "column"} & value.keys() else "<mapping>"


Change = Annotated[
    Annotated[Ramp, Tag("<True>")] | Annotated[Quantity, Tag("<False>")],
    Discriminator(lambda value: f"<{isinstance(value, dict)}>"),
]
Input = Annotated[
    Annotated[CsvInput, Tag("<column>")]
    | Annotated[dict[str, Change], Tag("<mapping>")]
    | Annotated[Any, WithJsonSchema({"type": ["number", "string", "boolean"]}), Tag("<value>")],
    Discriminator(_shape),
]


class Fault(Span):
    """A time in which a sensor fails."""

    kind: Literal["stuck", "dropout"] = Field(description="Keeps its last reading, or loses it.")
    value: Quantity = key("What it reads during a dropout; 0 by default.")


class Sensor(Model):
    """What stands between a signal and the controllers. Metrics see the truth."""

    noise: Quantity = key("The standard deviation of seeded white noise.")
    lag: Quantity = key("The time constant of a first-order lag.")
    bias: Quantity = key("A constant error.")
    quantum: Quantity = key("Readings are multiples of this.")
    faults: list[Fault] = key("Times in which it is stuck or drops out.", [])
