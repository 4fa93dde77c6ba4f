import pytest
from specimens import specimen


@pytest.fixture(scope="session")
def bowl():
    """A plant whose y is u. `cost` is least at a = 3 and b = 1, where it is 1."""
    return {
        "plant": str(specimen("gain")),
        "duration": 2,
        "inputs": {"a": 8, "b": -4},
        "signals": {"u": {"formula": "1 + (a - 3) ** 2 + (b - 1) ** 2"}},
        "metrics": {"cost": {"max": "y"}},
    }


@pytest.fixture(scope="session")
def loop():
    """A PI controller on a lag. With these gains it never settles."""
    ports = {"units": {"u": "1", "y": "1"}}
    return {
        "plant": {
            "use": str(specimen("lag", **ports)),
            "rename": {"u": "command", "y": "measurement"},
        },
        "controllers": [
            {
                "use": str(specimen("ecu")),
                "name": "ecu",
                "period": 1,
                "options": {"kp": 0.01, "ki": 0.001},
            }
        ],
        "duration": 40,
        "parameters": {"time_constant": 5},
        "inputs": {"setpoint": 1},
        "metrics": {
            "settling_time": {"settling_time": "measurement", "setpoint": "setpoint", "band": 0.02},
            "effort": {"max": "command"},
        },
    }
