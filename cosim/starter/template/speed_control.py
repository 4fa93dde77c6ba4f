"""A first controller. Change it, and let `cosim check scenarios` tell you what moved."""

from cosim import Controller


class SpeedControl(Controller):
    """Holds the supply temperature with the compressor, by PI control, at fixed valve openings."""

    period = 10.0
    reads = {"supply_temperature": "degC", "supply_setpoint": "degC", "compressor_speed": "rpm"}
    writes = {"compressor_speed": "rpm", "eev1_opening": "steps", "eev2_opening": "steps"}

    def __init__(self, gain: float = 150.0, integral_time: float = 60.0) -> None:
        self.gain = gain  # rpm per K
        self.integral_time = integral_time  # s
        self.last_error = 0.0

    def step(
        self,
        time: float,
        supply_temperature: float,
        supply_setpoint: float,
        compressor_speed: float,
    ) -> tuple[float, float, float]:
        error = supply_setpoint - supply_temperature
        change = self.gain * (error - self.last_error + error * self.period / self.integral_time)
        self.last_error = error
        # cosim holds the command to the compressor's limits. Starting from the speed that was
        # really applied keeps the integral from winding up against them.
        return compressor_speed + change, 120.0, 96.0
