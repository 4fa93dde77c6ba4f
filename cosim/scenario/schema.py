"""The keys of scenarios, plant files and interfaces.

These models fix the shape. Quantities stay as typed until the signal, and so the unit, is known.
Each key's description becomes its entry in the JSON Schema and in the reference.
"""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    GetJsonSchemaHandler,
    Tag,
    WithJsonSchema,
    model_validator,
)


def _listed(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list) else [value]


def _as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


Quantity = Annotated[Any, WithJsonSchema({"type": ["number", "string"]})]
Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float)]
Names = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]
Use = Annotated[Any, WithJsonSchema({"type": "string"})]


class Model(BaseModel):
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


class Range(Model):
    """A range; either end may be open."""

    min: Quantity = key("The lowest value.")
    max: Quantity = key("The highest value.")


class Scaled(Model):
    """How an FMU's variable relates to a signal: signal = scale * variable + offset, in `unit`."""

    unit: Text | None = key("The unit, where the FMU declares none or `scale` changes it.")
    scale: float | None = key("Multiplies the variable.")
    offset: float | None = key("Is added after that.")
    gauge: bool | None = key("Whether a pressure counts from the atmosphere's 101,325 Pa.")


class Port(Scaled):
    """An FMU's variable as a signal. A name alone is short for `variable`."""

    short_for = "variable"
    variable: Text = Field(description="The variable's name in the FMU.")


class Parameter(Scaled):
    """A value for an FMU's parameter or spare input. A value alone is short for `value`."""

    short_for = "value"
    value: Any = key("A quantity, a boolean, a string, or a list for an array.")
    signal: str | None = key("Takes this signal's first value instead.")


class Actuator(Range):
    """What an actuator can do."""

    start: Quantity = key("Its position before the first command.")
    rate: Quantity = key("Its largest change in 10 s.")
    first_rate: Quantity = key("The same, for the first update after the start or an input step.")


class Formula(Model):
    """A signal that is computed at every instant. Text alone is short for `formula`."""

    short_for = "formula"
    formula: Text = Field(description="Arithmetic on signals, each in its own unit.")
    unit: Text | None = key("The unit of the result.")


class PlantFile(Model):
    """Maps an FMU's variables to signals."""

    description: Text = key("What the plant is.", "")
    fmu: str | None = key("The FMU file.")
    interface: str | None = key("The contract that it fulfils: a shipped name or a file.")
    kind: Literal["co_simulation", "model_exchange"] | None = key("Where the FMU offers both.")
    step: Quantity = key("Its own step. Its outputs are held in between.")
    fixed_step: bool = key("Whether it takes no other step, whatever the FMU claims.", False)
    tolerance: float | None = key("The solver's relative tolerance.", gt=0, lt=1)
    inputs: dict[str, Annotated[list[Port], BeforeValidator(_listed, list[Port] | Port)]] = key(
        "For each signal, the input or inputs that it drives.", {}
    )
    outputs: dict[str, Port] = key("For each signal, an output or a local variable.", {})
    parameters: dict[str, Parameter] = key("Parameters, and inputs held at a constant.", {})
    signals: dict[str, Formula] = key("Signals that need arithmetic.", {})
    actuators: dict[str, Actuator] = key("Limits that override the interface's.", {})
    valid: dict[str, Range] = key("Where the model holds. A run that leaves it says so.", {})
    environment: dict[str, Text] = key("Environment variables that the FMU needs.", {})
    library_path: Names = key("Folders with libraries that the FMU needs.", [])
    files: Names = key("Files that the FMU expects in its working folder.", [])
    period: Quantity = key("For an FMU as a controller: the time between two of its steps.")


class PlantEntry(PlantFile):
    """A plant in a scenario. The keys of a plant file override those of the one that it uses."""

    short_for = "use"
    use: str | None = key("A shipped name, a plant file or an FMU.")
    rename: dict[str, str] = key("Other names for its signals, as for a second instance.", {})


class ControllerEntry(Model):
    """A controller in a scenario. A name alone is short for `use`."""

    short_for = "use"
    use: Use = Field(description="An installed name, `file.py:Class`, or an FMU or its plant file.")
    name: Text | None = key("Its name in the results.")
    options: dict[str, Any] = key("The arguments of its class, or the parameters of its FMU.", {})
    period: Quantity = key("Overrides its own period.")


class Ramp(Model):
    """A ramp in a schedule, which begins at the time of its key."""

    ramp_to: Quantity = Field(description="The value at its end.")
    over: Quantity = Field(description="How long it takes.")
    start: Quantity = key("For a ramp at 0 s, the value that it starts from.", alias="from")


class Column(Model):
    """An input from a CSV file."""

    csv: str = Field(description="The file.")
    column: Text | None = key("The column; by default the one with the signal's name.")
    unit: Text | None = key("Its unit, where the file gives none.")
    time: Text | None = key("The column of times, where it is not found by itself.")
    between: Literal["hold", "linear"] = key("What applies between two rows.", "hold")


def _shape(value: Any) -> str:
    if not isinstance(value, dict):
        return "<value>"
    return "<column>" if {"csv", "column"} & value.keys() else "<mapping>"


Change = Annotated[
    Annotated[Ramp, Tag("<True>")] | Annotated[Quantity, Tag("<False>")],
    Discriminator(lambda value: f"<{isinstance(value, dict)}>"),
]
Input = Annotated[
    Annotated[Column, Tag("<column>")]
    | Annotated[dict[str, Change], Tag("<mapping>")]
    | Annotated[Any, WithJsonSchema({"type": ["number", "string", "boolean"]}), Tag("<value>")],
    Discriminator(_shape),
]


class Span(Model):
    """A part of a run."""

    start: Quantity = key("Where it begins. A negative time counts from the end.", alias="from")
    to: Quantity = key("Where it ends.")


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


Pair = Annotated[list[str], Field(min_length=2, max_length=2)]


class Metric(Span):
    """A number about a run: one kind, from `mean` to `use`, and its settings."""

    mean: str | None = key("A signal's time average.")
    min: str | None = key("Its lowest value.")
    max: str | None = key("Its highest value.")
    final: str | None = key("Its last value.")
    change: str | None = key("Its last value less its first.")
    integral: str | None = key("Its integral over time.")
    travel: str | None = key("The sum of its moves, up and down.")
    mean_ratio: Pair | None = key("The time average of one signal over another.")
    integral_ratio: Pair | None = key("The integral of one signal over that of another.")
    time_beyond: dict[str, Range] | None = key("The time in which any signal is out of its range.")
    settling_time: str | None = key("How long a signal takes to stay within `band` of `setpoint`.")
    overshoot: str | None = key("How far it passes `setpoint` after the last event.")
    largest_drop: str | None = key("How far it falls after the last event.")
    mean_abs_error: str | None = key("Its mean distance from `setpoint`.")
    rms_error: str | None = key("The root of its mean squared error.")
    track: str | None = key(
        "Settling time, overshoot, drop and mean error, named after this metric."
    )
    use: Use = key("`file.py:function`, a function of the frame.")
    setpoint: Quantity = key("A signal or a quantity.")
    band: Quantity = key("Half the width of the band around the setpoint.")
    needs: Names = key("The signals without which a function is n/a.", [])
    unit: Text | None = key("The unit of the result.")
    better: Literal["lower", "higher"] | None = key("Which way is better.")
    tolerance: Quantity = key("How far it may move from its baseline.")
    description: Text = key("What it means.", "")


class Derived(Model):
    """A signal that is computed after the run, for metrics and plots."""

    moving_ratio: Pair | None = key("The integral of one signal over another's, in `window`.")
    window: Quantity = key("The time to look back.")
    use: Use = key("`file.py:function`, a function of the frame that gives a value for each row.")
    needs: Names = key("The signals without which a function is left out.", [])
    unit: Text = key("The unit of a function's result.", "1")
    tolerance: Quantity = key("How far it may move from its baseline.")


class Plot(Model):
    """A plot over time."""

    title: Text = Field(description="Its heading.")
    signals: Names = Field(description="Signals that share a unit.")
    settling: str | None = key("A settling-time metric, whose band and marks are drawn.")
    limits: list[Quantity] = key("Values at which to draw a line.", [])


class Analysis(Model):
    """What scenarios and interfaces can both define."""

    description: Text = key("One line on what this is.", "")
    signals: dict[str, Formula] = key("Signals that are computed from others in the run.", {})
    derived: dict[str, Derived] = key("Signals that are computed after the run.", {})
    metrics: dict[str, Metric] = key("Metrics, beside those of the plants' interfaces.", {})
    plots: list[Plot] = key("Plots, beside those of the plants' interfaces.", [])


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


class Expected(Range):
    """Bounds on a metric."""

    no_worse_than: str | None = key("Another controller of the scenario.")


class Check(Model):
    """What `cosim check` compares with the baseline."""

    gate: Literal["curves", "metrics"] = key("With `metrics`, only a worse metric fails.", "curves")
    time: Quantity = key("The half-width of the tube in time.")
    tolerances: dict[str, Quantity] = key("For signals and metrics, by name.", {})
    ignore: list[str] = key("Signals and metrics that are not compared.", [])


def _named(plant: Any) -> Any:
    several = isinstance(plant, dict) and not {"use", "fmu"} & plant.keys()
    return plant if several else {"": plant}


Plants = dict[str, PlantEntry]
Controllers = Annotated[
    list[ControllerEntry], BeforeValidator(_listed, list[ControllerEntry] | ControllerEntry)
]


class Scenario(Analysis):
    """A cosim scenario."""

    name: Text | None = key("Its name in the results; by default the file's.")
    extends: str | None = key("A scenario whose keys apply where this one has none.")
    plant: Annotated[Plants, BeforeValidator(_named, Plants | PlantEntry)] = key(
        "A shipped name, a plant file or an FMU; or several, each under a name. Required.", {}
    )
    controllers: Controllers = key("The controllers to compare, in one run each.", [])
    always: Controllers = key("Controllers that are present in every run.", [])
    duration: Quantity = key("The simulated time, without the warm-up. Required.")
    warm_up: Quantity = key("Time before 0, with the first inputs; not recorded or scored.", 0)
    sample_period: Quantity = key("The step of recording and of plant coupling.", 1)
    timeout: Quantity = key("Wall time for a run. Without it, 60 s with no progress is too long.")
    seed: int = key("For sensors, controllers and random sweeps.", 0, ge=0, lt=2**32)
    inputs: dict[str, Input] = key("For each signal: a value, a schedule or a CSV column.", {})
    parameters: dict[str, Parameter] = key("FMU parameters; `plant.name` with several.", {})
    record: Names = key("More FMU variables to trace; `plant.name` with several plants.", [])
    sensors: dict[str, Sensor] = key("Sensor models, by signal.", {})
    expect: dict[str, dict[str, Expected]] = key("Bounds by controller (or `*`) and metric.", {})
    check: Check | None = key("Settings for `cosim check`.")
    sweep: dict[str, Any] = key("Keys as for `--set`, each with its values.", {})


FORMATS: dict[str, type[Model]] = {"scenario": Scenario, "plant": PlantFile, "interface": Interface}


def json_schema(kind: str) -> dict[str, Any]:
    """The JSON Schema of one of the `FORMATS`."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | FORMATS[kind].model_json_schema()
