"""mpc with noisy sensors, on plants that differ from its model, and on the second heat pump."""

import random
from collections.abc import Iterator, Sequence

from cosim_controllers.weights_file import SHIPPED

import cosim
from scripts.mpc_study.targets import PLANT, Outcome, measure, safety
from scripts.paper.control import SENSORS
from scripts.study.cases import Case
from scripts.study.pages import markdown

LARGE = "co2_heat_pump_large"
NOISIER = {
    "supply_temperature": {"noise": "0.15 K"},
    "discharge_temperature": {"noise": "0.6 K"},
    "discharge_pressure": {"noise": "0.03 MPa"},
    "intermediate_pressure": {"noise": "0.03 MPa"},
    "ambient_temperature": {"noise": "0.15 K"},
    "inlet_temperature": {"noise": "0.15 K"},
    "delivered_airflow": {"noise": "6 m3/h"},
}
PARAMETERS = (
    "displacement",
    "compressor_efficiency",
    "eev1_area",
    "eev2_area",
    "charge",
    "cooler_volume",
    "cooler_capacity",
    "cooler_air_conductance",
    "evaporator_air_conductance",
    "shell_capacity",
    "casing_capacity",
    "casing_conductance",
    "blower_lag",
)
CASES_PER_PLANT = 3


def altered(factors: dict[str, float]) -> dict[str, float]:
    """Parameters of the shipped heat pump, scaled by `factors`."""
    shipped = cosim.describe_plant(PLANT).parameters
    return {name: by * float(shipped[name]) for name, by in factors.items()}


def _on_altered(cases: Sequence[Case], plants: Sequence[dict[str, float]]) -> Iterator[Outcome]:
    """Each plant takes the next few cases, one of each kind."""
    for number, factors in enumerate(plants):
        some = cases[number * CASES_PER_PLANT :][:CASES_PER_PLANT]
        yield from measure(some, {"mpc": {}}, PLANT, parameters=altered(factors))


def trials(cases: Sequence[Case], seed: int) -> Iterator[tuple[str, list[Outcome]]]:
    """Each way of making it harder, with its outcomes."""
    draw = random.Random(seed)
    singly = [{name: factor} for name in PARAMETERS for factor in (0.8, 1.2)]
    together = [{name: draw.choice((0.8, 1.2)) for name in PARAMETERS} for _ in range(20)]
    retrained = {"mpc": {"weights": str(SHIPPED.with_name(LARGE) / "mpc.safetensors")}}
    some = cases[:60]
    yield "Sensor noise", measure(some, {"mpc": {}}, PLANT, sensors=SENSORS)
    yield "Three times that noise", measure(some, {"mpc": {}}, PLANT, sensors=NOISIER)
    yield "One parameter 20% off", list(_on_altered(cases, singly))
    yield "All 13 parameters 20% off", list(_on_altered(cases, together))
    yield "Second heat pump, retrained", measure(some, retrained, LARGE)
    yield "Second heat pump, not retrained", measure(some, {"mpc": {}}, LARGE)


def robustness_table(cases: Sequence[Case], seed: int) -> str:
    """A row for each trial."""
    rows = {}
    for name, outcomes in trials(cases, seed):
        power = max(each.extra_power("mpc") for each in outcomes if each.least_power)
        rows[name] = {
            "Cases": str(len(outcomes)),
            **safety(outcomes, "mpc"),
            "Most steady power over the optimum": f"{power:+.1f}%",
        }
    return markdown(["", *rows[name]], ([name, *row.values()] for name, row in rows.items()))
