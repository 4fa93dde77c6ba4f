"""The heat pump's signals as its controllers read them, with their units."""

ACTUATORS = {"compressor_speed": "rpm", "eev1_opening": "steps", "eev2_opening": "steps"}
AIR_SIDE = {
    "ambient_temperature": "degC",
    "inlet_temperature": "degC",
    "face_velocity": "m/s",
    "airflow": "m3/h",
}
SUPPLY = {"supply_temperature": "degC"}
SETPOINT = {"supply_setpoint": "degC"}
REFRIGERANT = {
    "discharge_pressure": "MPa",
    "intermediate_pressure": "MPa",
    "discharge_temperature": "degC",
}

Command = tuple[float, float, float]
"""A value, or a change, for each of the `ACTUATORS`."""
