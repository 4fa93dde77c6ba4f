"""The range against the ambient temperature, beside published losses."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from scripts.car_study.drives import MILD, Ranges
from scripts.car_study.published import AAA, HEATERS, KEPT

COLOURS = {"booster": "#c62828", "pi": "#1565c0"}
ByAmbient = Mapping[int, Ranges]


def draw(file: Path, heat_pump: ByAmbient, resistive: ByAmbient, off: ByAmbient) -> None:
    """Write the picture. The published shares are drawn as shares of this car's mild range."""
    figure = Figure(figsize=(8, 4.8), layout="constrained")
    axes = figure.add_subplot()
    unconditioned = [one.long_drive for one in off.values()]
    label = "No climate control, one long drive"
    axes.plot(list(off), unconditioned, color="#8a8a8a", lw=1.6, label=label)
    for heating, found in (("pi", heat_pump), ("booster", resistive)):
        name, colour = HEATERS[heating].capitalize(), COLOURS[heating]
        long, short = zip(*((x.long_drive, x.short_trips) for x in found.values()), strict=True)
        axes.plot(list(found), long, color=colour, lw=2.2, label=f"{name}, one long drive")
        axes.plot(
            list(found), short, "--", color=colour, lw=1.1, label=f"{name}, short trips of 23 km"
        )
    full = heat_pump[MILD].long_drive
    for source, heating, shares in KEPT:
        name, marker = f"{source}: {HEATERS[heating]}", "s" if source == AAA else "D"
        colour = COLOURS[heating]
        ranges = [share * full for share in shares.values()]
        axes.plot(list(shares), ranges, marker, color=colour, mfc="white", mew=1.6, label=name)
    axes.set(xlabel="Ambient temperature, °C", ylabel="Range on the WLTC, km", ylim=(0, None))
    percent, top = axes.twinx(), axes.get_ylim()[1] / full * 100
    percent.set(ylabel=f"Share of the range at {MILD} °C, %", ylim=(0, top))
    axes.set_title("Simulated range (lines), and what other cars keep of theirs (marks)")
    axes.grid(color="#e4e4e4")
    axes.legend(loc="lower right", edgecolor="none", framealpha=1, fontsize=9)
    figure.savefig(file, dpi=110)
