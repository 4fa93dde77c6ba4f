"""The keys of requirements."""

from typing import Any

from pydantic import field_validator, model_validator

from cosim.scenario.reading.schema.base import Quantity, Span, Text, key, whole_formulas


class RequirementEntry(Span):
    """What has to hold at every instant: one of `never`, `always`, `when` and `count`."""

    never: Text | None = key("A condition that must not hold.")
    always: Text | None = key("A condition that must hold.")
    when: Text | None = key("A condition that `then` must follow, each time it holds.")
    then: Text | None = key("A condition that must hold `within` a time of `when`.")
    within: Quantity = key("The longest time from `when` to `then`.")
    count: Text | None = key("A condition that may become true at most `max` times.")
    max: int | None = key("The highest `count`.", ge=0)
    per: Quantity = key("`max` applies to every span of this length; by default to the run.")
    dwell: Quantity = key("How long a violation may last before it counts.", alias="for")
    description: Text = key("Why it is required.", "")

    _whole = model_validator(mode="before")(whole_formulas)

    @field_validator("never", "always", "when", "then", "count", mode="before")
    @classmethod
    def _one_condition(cls, value: Any) -> Any:
        if isinstance(value, list):
            raise ValueError(
                "this is a list of conditions; join them with `or` or `and`, or write a "
                "requirement for each"
            )
        return value
