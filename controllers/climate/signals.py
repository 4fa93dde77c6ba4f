"""What the supervisor senses and what it commands, with their units."""

from typing import Annotated, Any, NamedTuple, get_type_hints

PERIOD = 10.0  # s, as for the heating controllers
AIR = 0.335  # W that warm 1 m³/h by 1 K


class Sensed(NamedTuple):
    """All that the supervisor knows. A series car has a sensor for each."""

    cabin_setpoint: Annotated[float, "degC"]
    cabin_temperature: Annotated[float, "degC"]
    cabin_dew_point: Annotated[float, "degC"]
    windshield_temperature: Annotated[float, "degC"]
    ambient_temperature: Annotated[float, "degC"]
    solar_irradiance: Annotated[float, "W/m2"]
    vehicle_speed: Annotated[float, "km/h"]
    occupants: Annotated[float, "1"]
    supply_temperature: Annotated[float, "degC"]
    evaporator_temperature: Annotated[float, "degC"]
    outdoor_coil_temperature: Annotated[float, "degC"]
    discharge_pressure: Annotated[float, "MPa"]
    intermediate_pressure: Annotated[float, "MPa"]
    suction_pressure: Annotated[float, "MPa"]
    discharge_temperature: Annotated[float, "degC"]
    compressor_speed: Annotated[float, "rpm"]
    eev1_opening: Annotated[float, "steps"]
    eev2_opening: Annotated[float, "steps"]
    coolant_temperature: Annotated[float, "degC"]
    drive_coolant_temperature: Annotated[float, "degC"]
    battery_temperature: Annotated[float, "degC"]

    @property
    def fog_margin(self) -> float:
        """How far the windshield is above the dew point, in K."""
        return self.windshield_temperature - self.cabin_dew_point

    def inlet_temperature(self, recirculation: float) -> float:
        """The air before the blower, estimated from its two sources."""
        outside = self.ambient_temperature
        return outside + recirculation * (self.cabin_temperature - outside)


class Air(NamedTuple):
    """The air that the cabin is to get."""

    supply_setpoint: Annotated[float, "degC"]
    airflow: Annotated[float, "m3/h"]
    recirculation: Annotated[float, "1"]
    vent_distribution: Annotated[float, "1"]

    def heat_needed(self, sensed: Sensed) -> float:
        """To bring it from the intake to its setpoint, in W. Below zero, it needs cooling."""
        lift = self.supply_setpoint - sensed.inlet_temperature(self.recirculation)
        return AIR * self.airflow * lift


class Circuit(NamedTuple):
    """The commands to the circuit. By default it rests, with its valves ready for a start."""

    compressor_speed: Annotated[float, "rpm"] = 0.0
    eev1_opening: Annotated[float, "steps"] = 110.0
    eev2_opening: Annotated[float, "steps"] = 86.0
    reheat: Annotated[float, "1"] = 0.0
    chiller_opening: Annotated[float, "1"] = 0.0


class Settings(NamedTuple):
    """The circuit's commands that belong to no one mode."""

    mode: Annotated[float, "1"]
    pressure_setpoint: Annotated[float, "MPa"]
    fan_speed: Annotated[float, "1"]
    booster: Annotated[float, "1"]


class Coolant(NamedTuple):
    """The valves of the coolant loops."""

    battery_cooling: Annotated[float, "1"] = 0.0
    heat_recovery: Annotated[float, "1"] = 0.0
    battery_warming: Annotated[float, "1"] = 0.0


def units_of(group: type[Any]) -> dict[str, str]:
    """The signals of one of these classes, as `reads` and `writes` list them."""
    hints = get_type_hints(group, include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items()}


def clamp(value: float, lowest: float = 0.0, highest: float = 1.0) -> float:
    """The nearest value in a range."""
    return min(max(value, lowest), highest)


def ramp(value: float, zero_at: float, one_at: float) -> float:
    """A share that goes from 0 to 1 between two values, and stays there beyond them."""
    return clamp((value - zero_at) / (one_at - zero_at))
