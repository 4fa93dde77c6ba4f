"""The keys of triggers."""

from typing import Annotated, Any

from pydantic import Field, WithJsonSchema, model_validator

from cosim.scenario.reading.schema.base import Quantity, Section, Text, key

Value = Annotated[Any, WithJsonSchema({"type": ["number", "string", "boolean"]})]


class TriggerEntry(Section):
    """Sets inputs or ends the run when a condition holds."""

    when: Text = Field(description="The condition, as a formula.")
    values: dict[str, Value] = key("For each input, its new value.", {}, alias="set")
    stop: bool = key("Whether it ends the run.", False)
    dwell: Quantity = key("How long the condition has to hold first.", 0, alias="for")
    repeat: bool = key("Whether it fires again, each time after the condition was false.", False)
    name: Text | None = key("Its name in results and in `--set`; by default its condition.")

    @model_validator(mode="before")
    @classmethod
    def _whole(cls, keys: Any) -> Any:
        when = str(keys.get("when")) if isinstance(keys, dict) else ""
        if when.count("(") > when.count(")") and any(")" in str(name) for name in keys):
            raise ValueError(f"a comma ends the condition at {when!r}; put it in quotes")
        return keys
