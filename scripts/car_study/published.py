"""Figures that others have published, and the whole car's beside them. They validate nothing."""

from collections.abc import Iterator

import cosim
from scripts.car_study.drives import MILD, ranges

HEADER = ["What", "Published", "Source", "This car"]
AAA, RECURRENT = "AAA 2019", "Recurrent, 18,000 cars"
# The source, the heating, and by ambient temperature the share of their range that its cars keep
KEPT: list[tuple[str, str, dict[float, float]]] = [
    (AAA, "booster", {-6.7: 0.59, 35: 0.83}),
    (RECURRENT, "booster", {0: 0.75}),
    (RECURRENT, "pi", {0: 0.83}),
]
HEATERS = {"booster": "resistive heater", "pi": "heat pump"}


def ranges_kept() -> Iterator[list[str]]:
    """Each is a share of the same kind of drive on a mild day."""
    mild = ranges(MILD, heating="pi")
    for source, heating, shares in KEPT:
        for ambient, share in shares.items():
            found = ranges(round(ambient), heating=heating)
            long, short = found.long_drive / mild.long_drive, found.short_trips / mild.short_trips
            what = f"{ambient} °C, {HEATERS[heating] if ambient < MILD else 'cooling'}"
            yield [what, f"{share:.0%}", source, f"{long:.0%} ({short:.0%})"]


def heating_and_frost() -> Iterator[list[str]]:
    """From the shipped scenarios."""
    cold, misty = (cosim.run(x, in_process=True).runs[0].frame for x in ("wltc_-20", "frost_2"))
    pumped = cold.heating_capacity - cold.ptc_power - cold.blower_power
    peak = pumped.idxmax()
    yield [
        "CO₂ heating at -20 °C",
        "5.6 kW at a COP of 1.8, at full capacity",
        "SAE 2019-01-0912",
        f"`wltc_-20`: at most {pumped[peak] / 1000:.1f} kW, at a COP of"
        f" {pumped[peak] / cold.compressor_power[peak]:.1f}."
        f" The whole drive has {pumped.sum() / cold.compressor_power.sum():.1f}",
    ]
    half, worst = (misty.blockage > 0.5).idxmax(), misty.blockage.idxmax()
    yield [
        "Frost blocks the coil",
        "After 15 to 20 min, at -5 to 5 °C and 80% humidity",
        "SINTEF",
        f"`frost_2`, at {misty.heating_capacity[half] / 1000:.1f} kW: half the air is lost after"
        f" {half / 60:.0f} min",
    ]
    cop = misty.heating_capacity / misty.compressor_power
    yield [
        "What frost costs",
        "About 30% of the capacity, at ten times the air's pressure drop",
        "Energies 18(9) 2244",
        f"`frost_2` holds its heat, and has lost {1 - cop[worst - 30] / cop[1200]:.0%} of its COP"
        f" once {misty.blockage[worst]:.0%} of the air is blocked",
    ]
