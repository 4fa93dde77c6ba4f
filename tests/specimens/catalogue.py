"""The variables of each specimen. Its equations are in models/<name>.h."""

from dataclasses import dataclass
from enum import IntEnum


class Fault(IntEnum):
    """The values of `faulty`'s parameter `fault`."""

    NONE, SEGFAULT, HANG, EXIT, ERROR, FATAL, DISCARD, WARNING, STOP, NAN, PRINT, FILE = range(12)


@dataclass(frozen=True)
class Port:
    """A variable. `der_x` is the derivative of `x`, and `indicator` an event indicator."""

    name: str
    causality: str
    start: float = 0.0
    type: str = "Float64"
    shape: tuple = ()
    needs: tuple = ()
    """The inputs that an output depends on in initialisation, or all that a derivative does."""
    since: int = 1
    """The first FMI version that has its type."""
    timing: str = ""
    """A clock's intervalVariability."""
    clock: str = ""
    extent: str = ""
    """The structural parameter that gives its size, of which `shape` is then the largest."""


def each(causality, *names, **starts):
    return [
        Port(name, causality, start) for name, start in (dict.fromkeys(names, 0) | starts).items()
    ]


def pair(name, kind, since=1):
    return [
        Port(f"{name}_in", "input", type=kind, since=since),
        Port(f"{name}_out", "output", type=kind, needs=(f"{name}_in",), since=since),
    ]


def rod(size):
    cells = ["u", *(f"cell{n}" for n in range(1, size + 1))]
    return [
        Port("u", "input", 1),
        *each("output", "near", "middle"),
        *each("local", *cells[1:]),
        *(
            Port(f"der_{cells[n]}", "local", needs=(*cells[n - 1 : n + 2],))
            for n in range(1, size + 1)
        ),
        Port("diffusivity", "parameter", 0.002),
    ]


U_TO_Y = [Port("u", "input"), Port("y", "output")]
FMI3_TYPES = ["Float32", "Int8", "UInt8", "Int16", "UInt16", "UInt32", "Int64", "UInt64"]

MODELS = {
    "lag": [
        *U_TO_Y,
        *each("local", "der_y"),
        *each("parameter", gain=1, time_constant=1, y_start=0, start_steady=0),
    ],
    "integrator": [*U_TO_Y, *each("local", "der_y"), *each("parameter", gain=1, y_start=0)],
    "gain": [
        Port("u", "input"),
        Port("y", "output", needs=("u",)),
        *each("parameter", gain=1, offset=0),
    ],
    "costless": [
        *each("input", *(f"u{n}" for n in range(1, 8))),
        *each("output", *(f"y{n}" for n in range(1, 11))),
    ],
    "ecu": [
        *each("input", "setpoint", "measurement"),
        Port("command", "output", needs=("setpoint", "measurement")),
        *each("local", "integral"),
        *each("parameter", kp=1, ki=0, bias=0),
    ],
    "faulty": [
        *U_TO_Y,
        *each("local", "der_y"),
        Port("fault", "parameter", type="Int32"),
        Port("fault_time", "parameter", 5),
    ],
    "global_state": U_TO_Y,
    "wearing": U_TO_Y,
    "fixed_step": [*U_TO_Y, *each("parameter", "lenient")],
    "forgetful": [*U_TO_Y, *each("parameter", gain=1)],
    "needy": each(
        "output", "from_resource", "from_working_folder", "from_environment", "from_library"
    ),
    "types": [
        Port("label", "parameter", type="String"),
        Port("label_length", "output", type="Int32"),
        *pair("real", "Float64"),
        *pair("integer", "Int32"),
        *pair("boolean", "Boolean"),
        *pair("flag", "Boolean"),
        *pair("gear", "Enumeration"),
        *(port for kind in FMI3_TYPES for port in pair(kind.lower(), kind, since=3)),
    ],
    "arrays": [
        Port("u", "input", 1, shape=(3,)),
        Port("y", "output", shape=(2,), needs=("u",)),
        Port("matrix", "parameter", 1, shape=(2, 3)),
    ],
    "ball": [
        *each("output", height=1, speed=0, bounces=0),
        *each("local", "der_height", "der_speed", "indicator"),
        *each("parameter", gravity=9.81, restitution=0.7),
    ],
    "relay": [*each("output", y=1), *each("local", "der_y", "indicator")],
    "events": [
        *each("input", "u"),
        *each("output", "ticks", "echo", "area", "phase", "turns", "switches"),
        *each("local", "der_area", "der_phase", "indicator"),
        *each("parameter", period=0.75),
    ],
    "clocked": [
        Port("u", "input"),
        Port("beat", "input", type="Clock", timing="tunable"),
        Port("trigger", "input", type="Clock", timing="triggered"),
        Port("timer", "input", type="Clock", timing="countdown"),
        Port("third", "output", type="Clock", timing="triggered"),
        Port("amount", "input", 1, clock="trigger"),
        Port("sample", "output", clock="beat"),
        Port("total", "output", clock="trigger"),
        Port("rang_at", "output", clock="timer"),
        *each("output", "area"),
        *each("local", "der_area", "beats", "armed", "sum"),
        *each("tunable", period=0.4),
    ],
    "tuned": [Port("y", "output"), Port("der_y", "local"), *each("tunable", rate=1)],
    "calendar": each("output", "now"),
    "pulses": [Port("on_time", "output"), *each("local", "der_on_time", "indicator", "on")],
    "tank": [
        Port("level", "output", 10),
        *each("local", "der_level", "indicator", "filling"),
        Port("lowest", "parameter", 0.01),
    ],
    "quitter": [*U_TO_Y, Port("der_y", "local"), Port("last", "parameter", 5)],
    "fussy": [*each("output", "y", "steps"), *each("parameter", longest=0.3, since=2, until=3)],
    "namer": [Port("text", "output", type="String")],
    "speller": [Port("text", "input", type="String"), Port("length", "output", needs=("text",))],
    "vector": [
        Port("n", "structuralParameter", 2, type="UInt64"),
        Port("weights", "parameter", 1, shape=(4,), extent="n"),
        Port("y", "output", shape=(4,), extent="n"),
    ],
    "oscillator": [
        *each("input", "u"),
        *each("output", position=1, speed=0),
        *each("local", "der_position", "der_speed"),
        *each("parameter", frequency=1),
    ],
    "robertson": [*each("output", a=1, b=0, c=0), *each("local", "der_a", "der_b", "der_c")],
    "rod": rod(200),
    "thermostat": [Port("y", "output", 19.5), *each("local", "der_y", "indicator", "is_off")],
}

NOMINALS = {"robertson": 1e-4}
"""The nominal value of a model's states, where it is not 1."""
