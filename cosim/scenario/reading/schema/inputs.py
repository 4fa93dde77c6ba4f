"""The keys of inputs."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    FiniteFloat,
    Tag,
    WithJsonSchema,
    create_model,
)

from cosim.scenario.reading.schema.base import Quantity, Section, Text, key
from cosim.tables.settings import SETTINGS


class Ramp(Section):
    """A ramp in a schedule, which begins at the time of its key."""

    ramp_to: Quantity = Field(description="The value at its end.")
    over: Quantity = Field(description="How long it takes.")
    start: Quantity = key("For a ramp at 0 s, the value that it starts from.", alias="from")


def _selection(given: str) -> str:
    column, _, label = (part.strip() for part in given.partition("="))
    if not (column and label):
        raise ValueError(f"{given!r} selects no rows; write COLUMN=LABEL, as in trip=A01")
    return f"{column}={label}"


class _CsvInput(Section):
    csv: str = Field(description="The file.")
    column: Text | None = key("The column; by default the one with the signal's name.")
    unit: Text | None = key("Its unit, where the file gives none.")
    scale: FiniteFloat | None = key(
        "A factor on its numbers, before `unit` applies: 0.1 for tenths."
    )
    where: Annotated[str, AfterValidator(_selection)] | None = key(
        "Only the rows with a label, as in `trip=A01`. Their times count from the first of them."
    )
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
