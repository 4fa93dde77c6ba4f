"""The top-level keys of a scenario, and those that judge it."""

from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
)

from cosim.scenario.reading.schema.analysis import AnalysisKeys
from cosim.scenario.reading.schema.base import (
    Names,
    Quantity,
    Range,
    Section,
    Span,
    Text,
    key,
    listed,
)
from cosim.scenario.reading.schema.inputs import Input
from cosim.scenario.reading.schema.plants import ControllerEntry, Parameter, PlantEntry
from cosim.scenario.reading.schema.requirements import RequirementEntry
from cosim.scenario.reading.schema.sensors import SensorEntry
from cosim.scenario.reading.schema.triggers import TriggerEntry


class Expected(Span, Range):
    """Bounds on a metric, over the whole run or from `from` to `to`."""

    no_worse_than: str | None = key("Another controller, whose value has to be matched or beaten.")


class Check(Section):
    """What `cosim check` compares with the baseline."""

    gate: Literal["curves", "metrics"] = key(
        "What is compared. With `metrics`, only a worse metric fails.", "curves"
    )
    time: Quantity = key("How much sooner or later a curve may come.", 0)
    tolerances: dict[str, Quantity] = key("How far signals and metrics may move, by name.", {})
    ignore: list[str] = key("Signals and metrics that are not compared.", [])
    ensemble: bool = key("Whether nudged runs tell chance from change.", True)


class Coupling(Section):
    """How plants follow each other's outputs, and ramps."""

    tolerance: float = key(
        "The error that is allowed, as a share of each signal's range.", 0.001, ge=1e-8, le=0.1
    )


def _unless_held(coupling: Any) -> Any:
    if coupling != "held" and not isinstance(coupling, dict):
        raise ValueError("write `coupling: held`, or as in `coupling: {tolerance: 0.001}`")
    return None if coupling == "held" else coupling


def _named(plant: Any) -> Any:
    several = isinstance(plant, dict) and not {"use", "fmu"} & plant.keys()
    return plant if several else {"": plant}


Plants = dict[str, PlantEntry]
Controllers = Annotated[
    list[ControllerEntry], BeforeValidator(listed, list[ControllerEntry] | ControllerEntry)
]


class ScenarioFile(AnalysisKeys):
    """A cosim scenario."""

    name: Text | None = key("Its name in the results; by default the file's.")
    extends: str | None = key("A scenario whose keys apply where this one has none.")
    plant: Annotated[Plants, BeforeValidator(_named, Plants | PlantEntry)] = key(
        "A shipped name, a plant file or an FMU; or several, each under a name. Required.", {}
    )
    controllers: Controllers = key("The controllers to compare, in one run each.", [])
    always: Controllers = key("Controllers that take part in every run, such as an outer loop.", [])
    duration: Quantity = key("The simulated time, without the warm-up. Required.")
    warm_up: Quantity = key("Time before 0, with the first inputs; not recorded or scored.", 0)
    sample_period: Quantity = key("The time between two rows of the trace.", 1)
    step: Quantity = key("The longest step of the plants: 1 s, unless a period is shorter.")
    coupling: Annotated[
        Coupling | None, BeforeValidator(_unless_held, Coupling | Literal["held"])
    ] = key(
        "The tolerance for the error between plants; `held` for no control of it.",
        Coupling.model_construct(),
    )
    timeout: Quantity = key(
        "The longest wall time of a run. By default, 60 s without progress fail it."
    )
    seed: int = key("The random seed of sensors, controllers and sweeps.", 0, ge=0, lt=2**32)
    inputs: dict[str, Input] = key("For each signal: a value, a schedule or a CSV column.", {})
    parameters: dict[str, Parameter] = key("FMU parameters; `plant.name` with several.", {})
    record: Names = key("More FMU variables to trace; `plant.name` with several plants.", [])
    sensors: dict[str, SensorEntry] = key("Sensor models, by signal.", {})
    triggers: list[TriggerEntry] = key("Conditions that set inputs or end the run.", [])
    requirements: dict[str, RequirementEntry] = key("What every run has to meet, by name.", {})
    expect: dict[str, dict[str, Expected]] = key("Bounds by controller (or `*`) and metric.", {})
    check: Check | None = key("Settings for `cosim check`.")
    sweep: dict[str, Any] = key("Paths as for `--set`, each with the values to run.", {})
