"""The keys of plants and controllers."""

from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    model_validator,
)

from cosim.scenario.reading.schema.base import (
    Names,
    Quantity,
    Range,
    Section,
    Text,
    Use,
    key,
    listed,
)
from cosim.scenario.reading.schema.inputs import Input


class Scaled(Section):
    """How an FMU's variable relates to a signal: signal = scale * variable + offset, in `unit`."""

    unit: Text | None = key("The unit, where the FMU declares none or `scale` changes it.")
    scale: float | None = key("A factor: signal = scale * variable + offset.")
    offset: float | None = key("Is added after `scale`.")
    gauge: bool | None = key("Whether a pressure counts from the atmosphere's 101,325 Pa.")


class PortEntry(Scaled):
    """An FMU's variable as a signal. A name alone is short for `variable`."""

    short_for = "variable"
    variable: Text = Field(description="The variable's name in the FMU.")


class Parameter(Scaled):
    """A value for an FMU's parameter or spare input. A value alone is short for `value`."""

    short_for = "value"
    model_config = ConfigDict(json_schema_extra={"patternProperties": {"^([0-9]|csv|column)": {}}})
    value: Annotated[Input, WithJsonSchema({})] = key(
        "A quantity, a boolean, a string, an enumeration's item, or a list for an array. "
        "A tunable parameter takes a schedule or a table too, as an input does."
    )
    signal: str | None = key("Takes this signal's first value instead.")

    @model_validator(mode="before")
    @classmethod
    def _schedule_as_value(cls, given: Any) -> Any:
        keys = map(str, given) if isinstance(given, dict) else ()
        varies = any(one[:1].isdigit() or one in ("csv", "column") for one in keys)
        return {"value": given} if varies else given


class Actuator(Range):
    """What an actuator can do."""

    off: Annotated[Any, WithJsonSchema({"type": ["number", "string", "boolean"]})] = key(
        "A position outside the range at which it is off; `false` removes an inherited one."
    )
    start: Quantity = key("Its position before the first command.")
    rate: Quantity = key("Its largest change in 10 s.")
    first_rate: Quantity = key("The same, for the first update after the start or an input step.")


class FormulaEntry(Section):
    """A signal that is computed at every instant. Text alone is short for `formula`."""

    short_for = "formula"
    formula: Text = Field(description="Arithmetic on signals and on numbers with units.")
    unit: Text | None = key("The unit to which the result is converted.")
    convert: bool | None = key(
        "With true, all units are converted. With false, nothing is checked or converted."
    )
    in_warm_up: Literal["hold", "run"] | None = key(
        "Whether its `time` holds at 0 through the warm-up, or runs up to 0 from below."
    )


class ValidityEntry(Range):
    """Where a model holds: a signal's range, or a condition under a name of its own."""

    never: Text | None = key("A condition under which it does not hold.")
    description: Text = key("Why it does not.", "")


class PlantFile(Section):
    """Maps an FMU's variables to signals, or holds several plants."""

    description: Text = key("What the plant is.", "")
    fmu: str | None = key("The FMU file.")
    plants: dict[str, "PlantEntry"] = key("In place of `fmu`: several, each under a name.", {})
    interface: str | None = key("Its kind of plant: a shipped interface's name, or a file.")
    kind: Literal["co_simulation", "model_exchange"] | None = key(
        "How to run an FMU that offers both kinds."
    )
    step: Quantity = key("Its own step. Its outputs are held in between.")
    start_time: Quantity = key("What its own clock shows at first; by default as the FMU suggests.")
    fixed_step: bool = key("Whether it takes no other step, whatever the FMU claims.", False)
    tolerance: float | None = key("The solver's relative tolerance.", gt=0, lt=1)
    inputs: dict[
        str, Annotated[list[PortEntry], BeforeValidator(listed, list[PortEntry] | PortEntry)]
    ] = key("For each signal, the input or inputs that it drives.", {})
    hold_inputs: bool = key("Whether inputs that nothing writes keep their start values.", False)
    outputs: dict[str, PortEntry] = key("For each signal, an output or a local variable.", {})
    parameters: dict[str, Parameter] = key("Parameters, and inputs held at a constant.", {})
    signals: dict[str, FormulaEntry] = key("Signals that need arithmetic.", {})
    actuators: dict[str, Actuator] = key("Limits that override the interface's.", {})
    valid: dict[str, ValidityEntry] = key(
        "Where the model can be trusted. A run that leaves that gets a note.", {}
    )
    environment: dict[str, Text] = key("Environment variables that the FMU needs.", {})
    library_path: Names = key("Folders with libraries that the FMU needs.", [])
    files: Names = key("Files that the FMU expects in its working folder.", [])
    period: Quantity = key("For an FMU as a controller: the time between two of its steps.")


class PlantEntry(PlantFile):
    """A plant in a scenario. The keys of a plant file override those of the one that it uses."""

    short_for = "use"
    use: str | None = key("A shipped name, a plant file or an FMU.")
    rename: dict[str, str] = key("Other names for its signals, as for a second instance.", {})


class ControllerEntry(Section):
    """A controller in a scenario. A name alone is short for `use`."""

    short_for = "use"
    use: Use = Field(description="An installed name, `file.py:Class`, or an FMU or its plant file.")
    name: Text | None = key("Its name in the results.")
    options: dict[str, Any] = key("The arguments of its class, or the parameters of its FMU.", {})
    period: Quantity = key("Overrides its own period.")
