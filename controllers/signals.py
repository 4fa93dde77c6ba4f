"""The heat pump's signals as its controllers read them, with their units."""

from collections.abc import Iterable, Sequence

from cosim import Context, Limits

ACTUATORS = {"compressor_speed": "rpm", "eev1_opening": "steps", "eev2_opening": "steps"}
WEATHER = {"ambient_temperature": "degC", "inlet_temperature": "degC", "face_velocity": "m/s"}
# The demand, `airflow`, would tell a controller of a step long before the blower delivers it.
AIRFLOW = {"delivered_airflow": "m3/h"}
FALLBACKS = {"delivered_airflow": "airflow"}
AIR_SIDE = {**WEATHER, **AIRFLOW}
SUPPLY = {"supply_temperature": "degC"}
SETPOINT = {"supply_setpoint": "degC"}
REFRIGERANT = {
    "discharge_pressure": "MPa",
    "intermediate_pressure": "MPa",
    "discharge_temperature": "degC",
}

Command = tuple[float, float, float]
"""A value, or a change, for each of the `ACTUATORS`."""


def reads_demand(context: Context) -> bool:
    """Whether the plant does not tell its delivered airflow, so that the demand stands in."""
    return "delivered_airflow" in context.stand_ins


def within(limits: Sequence[Limits], command: Iterable[float]) -> Command:
    """The nearest command in the actuators' ranges. One far below would stop the compressor."""
    speed, eev1, eev2 = (
        min(max(value, each.min), each.max) for value, each in zip(command, limits, strict=True)
    )
    return speed, eev1, eev2
