"""The drawing of the circuit in each of its modes."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

HIGH, MIDDLE, LOW, IDLE, AIR = "#c62828", "#ef8f00", "#1565c0", "#d0d0d0", "#2e7d32"
# Corners, in the direction of heating or else of their only flow
PIPES: dict[str, list[tuple[float, float]]] = {
    "discharge": [(19, 5.7), (19, 10), (16, 10)],
    "cooler outlet": [(13, 10), (12, 10)],
    "to EEV1": [(12, 10), (10.5, 10)],
    "from EEV1": [(10.5, 10), (8, 10)],
    "to EEV2": [(5, 10), (0, 10), (0, 5.5)],
    "from EEV2": [(0, 5.5), (0, 0), (5, 0)],
    "evaporated": [(8, 0), (13.5, 0)],
    "suction": [(16.5, 0), (19, 0), (19, 4.3)],
    "hot gas": [(12, 10), (12, 1.8), (9, 1.8), (9, 0), (8, 0)],
    "cooled": [(5, 0), (2.2, 0), (2.2, 5)],
    "to throttle": [(2.2, 5), (2.2, 8)],
    "throttled": [(2.2, 8), (2.2, 10), (5, 10)],
    "return": [(8, 10), (9, 10), (9, 7.5), (15, 7.5), (15, 0.7)],
    "to chiller valve": [(2.2, 5), (3.7, 5)],
    "to chiller": [(3.7, 5), (6.5, 5)],
    "to recovery valve": [(5, 10), (4.4, 10), (4.4, 8), (5.5, 8), (5.5, 6.8)],
    "recovered": [(5.5, 6.8), (5.5, 5), (6.5, 5)],
    "chilled": [(9.5, 5), (14.2, 5), (14.2, 0.7)],
}
PARTS = {
    "gas\ncooler": (14.5, 10),
    "indoor\ncoil": (6.5, 10),
    "outdoor\ncoil": (6.5, 0),
    "accumu-\nlator": (15, 0),
    "chiller": (8, 5),
    "com-\npressor": (19, 5),
    "IHX, hot": (2.2, 2.3),
    "IHX, cold": (19, 2.3),
}
THROTTLES = [(10.5, 10), (0, 5.5), (2.2, 8), (3.7, 5), (5.5, 6.8)]
ALWAYS = {"discharge": HIGH, "cooler outlet": HIGH, "suction": LOW}
REVERSED = ALWAYS | {"hot gas": HIGH, "cooled": HIGH}
INDOOR = {"to throttle": HIGH, "throttled": LOW, "return": LOW}
CHILLER = {"to chiller valve": HIGH, "to chiller": LOW, "chilled": LOW}
HEATING = {"to EEV1": HIGH, "from EEV1": MIDDLE, "to EEV2": MIDDLE, "from EEV2": LOW}
RECOVERY = {"to recovery valve": MIDDLE, "recovered": LOW, "chilled": LOW}
MODES = {  # pipes in use, pipes that chiller_opening adds, and the air through the gas cooler
    "0 Heating": (ALWAYS | HEATING | {"evaporated": LOW}, RECOVERY, "all"),
    "1 Cooling": (REVERSED | INDOOR, CHILLER, "none"),
    "2 Drying": (REVERSED | INDOOR, CHILLER, "the share reheat"),
    "3 Defrost, without outdoor air": (REVERSED | INDOOR, CHILLER, "none"),
    "4 Chilling": (REVERSED | CHILLER, {}, "none"),
}


def draw(file: Path) -> None:
    """Write the picture."""
    figure = Figure(figsize=(11, 10.5), layout="constrained")
    *panels, key = (figure.add_subplot(3, 2, place) for place in range(1, 7))
    for axes, (title, (used, optional, air)) in zip(panels, MODES.items(), strict=True):
        _panel(axes, used, optional, air)
        axes.set_title(title, fontweight="bold")
    lines = {
        "High pressure": Line2D([], [], color=HIGH),
        "Intermediate pressure": Line2D([], [], color=MIDDLE),
        "Low pressure": Line2D([], [], color=LOW),
        "Added by chiller_opening": Line2D([], [], color=LOW, linestyle=":"),
        "Shut": Line2D([], [], color=IDLE),
        "Expansion valve": Line2D([], [], color="black", marker="D", markerfacecolor="white", lw=0),
        "IHX: the two sides of the internal exchanger": Line2D([], [], lw=0),
    }
    key.legend(lines.values(), lines, loc="center", frameon=False)
    key.axis("off")
    figure.savefig(file, dpi=90)


def _panel(axes: Axes, used: dict[str, str], optional: dict[str, str], air: str) -> None:
    for name, corners in PIPES.items():
        colour = used.get(name) or optional.get(name)
        style = ":" if name in optional else "-"
        order = 0 if colour is None else 1 if name in optional else 2
        x_places, y_places = zip(*corners, strict=True)
        axes.plot(x_places, y_places, style, color=colour or IDLE, lw=2, zorder=order)
    for label, (x, y) in PARTS.items():
        axes.add_patch(Rectangle((x - 1.5, y - 0.75), 3, 1.5, fc="white", ec="black", zorder=3))
        axes.text(x, y, label, ha="center", va="center", size=8.5)
    x_places, y_places = zip(*THROTTLES, strict=True)
    axes.plot(x_places, y_places, "D", color="black", markerfacecolor="white", zorder=3)
    axes.text(10.5, 10.45, "EEV1", ha="center", size=8.5)
    axes.text(-0.4, 5.5, "EEV2", ha="right", va="center", size=8.5)
    axes.annotate("", (17.2, 10), (18.2, 10), arrowprops={"arrowstyle": "-|>", "color": HIGH})
    axes.annotate("", (20, 11.4), (0, 11.4), arrowprops={"arrowstyle": "->", "color": AIR})
    path = f"Cabin air: blower, indoor coil, gas cooler ({air}), PTC"
    axes.text(10, 11.7, path, ha="center", color=AIR, size=8.5)
    axes.set(xlim=(-2, 21), ylim=(-1.2, 12.6), aspect="equal")
    axes.axis("off")
