"""The coupled systems. Each equation is both C and Python, for the FMUs and for the truth."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

ROWS = 200
"""Every tool gives the coupled signals at this many instants after the start."""


@dataclass(frozen=True)
class Part:
    """One FMU. Its states are outputs, and it takes its inputs from the outputs of those names."""

    inputs: tuple[str, ...]
    starts: Mapping[str, float]
    rates: Mapping[str, str]
    outputs: Mapping[str, str] = field(default_factory=dict)
    """Those that are no states, and may follow an input directly."""


@dataclass(frozen=True)
class System:
    """FMUs that drive each other."""

    duration: float
    inner_step: float
    """The longest step of each FMU's own Runge-Kutta solver."""
    parts: Mapping[str, Part]

    def files(self, fmus: str) -> dict[str, str]:
        """Each part's FMU, from a list like that in PATH."""
        return dict(zip(self.parts, fmus.split(os.pathsep), strict=True))

    @property
    def connections(self) -> list[tuple[str, str, str]]:
        """Each as its source, its signal and its sink."""
        sources = {x: name for name, one in self.parts.items() for x in (*one.starts, *one.outputs)}
        return [(sources[x], x, name) for name, one in self.parts.items() for x in one.inputs]

    @property
    def signals(self) -> dict[str, str]:
        """The source of each coupled signal."""
        return {signal: source for source, signal, _ in self.connections}


SYSTEMS = {
    # The Lotka-Volterra equations, over three of their cycles.
    "predator-prey": System(
        duration=100,
        inner_step=0.1,
        parts={
            "meadow": Part(("foxes",), {"hares": 10}, {"hares": "hares * (0.1 - 0.02 * foxes)"}),
            "den": Part(("hares",), {"foxes": 10}, {"foxes": "foxes * (0.02 * hares - 0.4)"}),
        },
    ),
    # Onto a kerb of 0.1 m, with the figures of arXiv 1602.06434.
    "quarter truck": System(
        duration=4,
        inner_step=0.001,
        parts={
            "chassis": Part(("force",), {"speed": 0}, {"speed": "force / 400"}),
            "wheel": Part(
                ("speed",),
                {"squeeze": 0, "height": 0, "climb": 0},
                {
                    "squeeze": "climb - speed",
                    "height": "climb",
                    "climb": "(150000 * (0.1 - height) - force) / 40",
                },
                {"force": "15000 * squeeze + 1000 * (climb - speed)"},
            ),
        },
    ),
    # A cold room with a thermostatic radiator, over a winter's day.
    "radiator": System(
        duration=86400,
        inner_step=10,
        parts={
            "room": Part(
                ("heat",),
                {"air": 10, "wall": 10},
                {
                    "air": "(heat - 250 * (air - wall) - 30 * (air + 5 * cos(time / 13751))) / 1e5",
                    "wall": "(250 * (air - wall) - 20 * (wall + 5 * cos(time / 13751))) / 4e6",
                },
            ),
            "radiator": Part(
                ("air",),
                {"water": 12},
                {"water": "(60 * (1 + tanh(21 - air)) * (65 - water) - heat) / 6e4"},
                {"heat": "16 * (water - air) * pow(fabs(water - air), 0.3)"},
            ),
        },
    ),
    # Three FMUs in a ring: a battery under a swelling load, its cooler, and the tank between them.
    "coolant loop": System(
        duration=1800,
        inner_step=0.5,
        parts={
            "battery": Part(
                ("supply",),
                {"cells": 40, "outlet": 40},
                {
                    "cells": "(4000 * pow(sin(time / 40), 2) - 500 * (cells - outlet)) / 1.5e5",
                    "outlet": "(500 * (cells - outlet) + 700 * (supply - outlet)) / 7000",
                },
            ),
            "cooler": Part(
                ("outlet",),
                {"cooled": 40},
                {"cooled": "(700 * (outlet - cooled) - 300 * (cooled - 15)) / 3500"},
            ),
            "tank": Part(("cooled",), {"supply": 40}, {"supply": "(cooled - supply) / 15"}),
        },
    ),
}
