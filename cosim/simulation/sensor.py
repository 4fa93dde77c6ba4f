"""A sensor: lag, then bias and noise, then quantisation, then faults."""

import math
import random

from cosim.plan import Sensor


class Reading:
    """The state of one sensor in one run."""

    def __init__(self, sensor: Sensor, seed: int) -> None:
        self.sensor = sensor
        # Its own stream, so that another sensor in the scenario leaves this one's noise alone.
        self.gauss = random.Random(f"{seed} {sensor.signal}").gauss
        self.time: float | None = None
        self.truth = self.lagged = self.shown = 0.0

    def __call__(self, time: float, truth: float) -> tuple[float]:
        """What the sensor shows at `time`."""
        sensor = self.sensor
        if sensor.lag and self.time is not None:
            # Exact for a signal that is linear between two instants.
            lags = (time - self.time) / sensor.lag
            trailing = (truth - self.truth) / lags
            left = self.lagged - self.truth + trailing
            self.lagged = truth - trailing + left * math.exp(-lags)
        else:
            self.lagged = truth
        shown = self.lagged + sensor.bias + (self.gauss(0, sensor.noise) if sensor.noise else 0)
        if sensor.quantum and math.isfinite(shown):
            shown = round(shown / sensor.quantum) * sensor.quantum
        for fault in sensor.faults:
            if fault.start <= time < fault.stop:
                stuck = shown if self.time is None else self.shown
                shown = stuck if fault.value is None else fault.value
        self.time, self.truth, self.shown = time, truth, shown
        return (shown,)
