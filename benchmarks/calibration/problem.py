"""Six parameters of the heat pump, from 20 minutes of four signals. It needs only NumPy."""

import numpy as np

DURATION, AMBIENT = 1200, -10.0
CONSTANTS = {"ambient_temperature": AMBIENT, "inlet_temperature": AMBIENT, "face_velocity": 3.0}
SCHEDULES = {
    "airflow": {0: 300.0, 600: 450.0},
    "compressor_speed": {0: 3000.0, 300: 5000.0, 900: 4000.0},
    "eev1_opening": {0: 95.0, 480: 110.0},
    "eev2_opening": {0: 70.0, 720: 85.0},
}
NOISE = {
    "supply_temperature": 0.1,
    "discharge_pressure": 0.02,
    "intermediate_pressure": 0.02,
    "compressor_power": 20.0,
}
PARAMETERS = {
    "displacement": (7e-6, 6.34e-6, 5e-6, 9e-6),
    "compressor_efficiency": (0.68, 0.734, 0.5, 0.9),
    "eev1_area": (5.5e-7, 5.06e-7, 3e-7, 8e-7),
    "eev2_area": (2.5e-7, 2.7e-7, 1.5e-7, 4e-7),
    "cooler_air_conductance": (500.0, 600.0, 300.0, 1000.0),
    "casing_capacity": (12000.0, 10000.0, 5000.0, 20000.0),
}
"""The truth, the start and the range."""
TRUTH, START, LOW, HIGH = np.array([*PARAMETERS.values()]).T
SIZES = np.array([*NOISE.values()])


def residual(differences: np.ndarray) -> float:
    """The root mean square of a table with a column for each signal, in units of their noise."""
    return float(np.sqrt(np.mean((differences / SIZES) ** 2)))


class ReachedError(Exception):
    """A peer has come as near as cosim, or has used up its runs."""
