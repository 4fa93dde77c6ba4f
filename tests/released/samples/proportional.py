from cosim import Controller


class Proportional(Controller):
    reads = {"water_temperature": "degC", "water_setpoint": "degC"}
    writes = {"heating": "kW"}

    def __init__(self, gain=1.0):
        self.gain = gain

    def step(self, time, temperature, setpoint):
        return (setpoint / 2 + self.gain * (setpoint - temperature),)
