"""What all keys are built from."""

from typing import Annotated, Any, ClassVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    WithJsonSchema,
    model_validator,
)


def listed(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list) else [value]


def _as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


Quantity = Annotated[Any, WithJsonSchema({"type": ["number", "string"]})]
Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float)]
Names = Annotated[list[str], BeforeValidator(listed, json_schema_input_type=list[str] | str)]
Use = Annotated[Any, WithJsonSchema({"type": "string"})]


class Section(BaseModel):
    """Refuses unknown keys, NaN, and values of another type. A key with no value is left out."""

    model_config = ConfigDict(
        extra="forbid", strict=True, allow_inf_nan=False, frozen=True, defer_build=True
    )
    short_for: ClassVar[str | None] = None
    """The key that a value stands for when it is written without any."""

    @model_validator(mode="before")
    @classmethod
    def _spelt_out(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {k: v for k, v in value.items() if v is not None or k not in cls.model_fields}
        return {cls.short_for: value} if cls.short_for else value

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: GetJsonSchemaHandler) -> Any:
        schema = handler(core)
        if cls.short_for:
            definition = handler.resolve_ref_schema(schema)
            definition["type"] = ["object", "string", "number", "boolean"]
        return schema


def key(description: str, default: Any = None, **more: Any) -> Any:
    """An optional key with its description."""
    if isinstance(default, dict | list):
        return Field(default_factory=type(default), description=description, **more)
    return Field(default, description=description, **more)


def whole_formulas(keys: Any) -> Any:
    """Between braces, YAML takes the comma in max(a, b) for the start of another key."""
    if isinstance(keys, dict) and any(")" in str(name) for name in keys):
        for text in (one for one in keys.values() if isinstance(one, str)):
            if text.count("(") > text.count(")"):
                raise ValueError(f"a comma ends the condition at {text!r}; put it in quotes")
    return keys


class Range(Section):
    """A range; either end may be open."""

    min: Quantity = key("The lowest value.")
    max: Quantity = key("The highest value.")


class Span(Section):
    """A part of a run."""

    start: Quantity = key("Where it begins. A negative time counts from the end.", alias="from")
    to: Quantity = key("Where it ends.")
