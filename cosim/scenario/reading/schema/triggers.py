"""The keys of triggers."""

from typing import Annotated, Any

from pydantic import Field, WithJsonSchema, model_validator

from cosim.scenario.reading.schema.base import Quantity, Section, Text, key, whole_formulas

Value = Annotated[Any, WithJsonSchema({"type": ["number", "string", "boolean"]})]


class TriggerEntry(Section):
    """Sets inputs or ends the run when a condition holds."""

    when: Text = Field(description="The condition, as a formula.")
    values: dict[str, Value] = key("For each input, its new value.", {}, alias="set")
    stop: bool = key("Whether it ends the run.", False)
    dwell: Quantity = key("How long the condition has to hold first.", 0, alias="for")
    repeat: bool = key("Whether it fires again, each time after the condition was false.", False)
    name: Text | None = key("Its name in results and in `--set`; by default its condition.")

    _whole = model_validator(mode="before")(whole_formulas)
