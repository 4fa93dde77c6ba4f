"""The two pictures of docs/paper.md."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

import cosim
from scripts.paper.accuracy import TABLE_2, held_out_predictions, learning_curves
from scripts.paper.control import REPEATS, Results
from scripts.study.cases import STRATEGIES

COLORS = ("#2563eb", "#ea7a0c", "#0d9f6e", "#9b4dca")
# The scenario, its title, the minutes to show and the range of supply temperatures.
TRANSIENTS = (
    ("cold_start", "Cold start at -20 °C", (0, 15), (-22, 46)),
    ("setpoint", "Setpoint step at -10 °C", (0, 8), (34, 43)),
    ("airflow", "Airflow step at -10 °C", (4, 14), (31, 45)),
)
SIGNALS = {
    "supply_temperature": "Supply air [°C]",
    "compressor_speed": "Speed [rpm]",
    "discharge_pressure": "Discharge [MPa]",
    "moving_cop": "COP over 120 s",
}


def draw_training(folders: Sequence[Path], path: Path) -> None:
    """Figures 4 and 5: validation losses of all seeds, and the first seed's test predictions."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    top, bottom = figure.subfigures(2, squeeze=False)[:, 0]
    for axes, direction in zip(top.subplots(1, 2), ("forward", "inverse"), strict=True):
        for seed, curve in enumerate(learning_curves(folders)):
            for model, color in zip(STRATEGIES[1:], COLORS[1:], strict=False):
                best_so_far = curve[f"{model}.{direction}"].cummin()
                axes.semilogy(best_so_far, color=color, lw=1, label=None if seed else model)
        axes.set(title=f"{direction.title()}, five seeds", xlabel="Epoch")
        axes.set_ylabel("Least validation MSE so far")
        axes.legend(frameon=False)
    (pairs,) = held_out_predictions(folders[:1], shared=True)
    for axes, (name, (actual, predicted)) in zip(bottom.subplots(1, 4), pairs.items(), strict=True):
        axes.scatter(actual, predicted, s=6, color=COLORS[2])
        axes.axline((actual[0], actual[0]), slope=1, color="grey", lw=0.8)
        title = TABLE_2[name][0].replace("[K]", "[°C]")
        axes.set(title=title, xlabel="Plant", ylabel="BFNN, test set")
    _save(figure, path)


def draw_transients(results: Results, path: Path) -> None:
    """Figures 6 and 10, from the first repeat."""
    figure = Figure(figsize=(11, 8), layout="constrained")
    grid = figure.subplots(len(SIGNALS), len(TRANSIENTS), sharex="col")
    for column, (scenario, title, minutes, temperatures) in zip(grid.T, TRANSIENTS, strict=True):
        runs = [run for run in results[scenario].runs if run.case["seed"] == REPEATS[0]]
        for run, color in zip(runs, COLORS, strict=False):
            for axes, signal in zip(column, SIGNALS, strict=True):
                frame = run.frame
                axes.plot(
                    frame["time"] / 60, frame[signal], color=color, lw=1.2, label=run.controller
                )
        column[0].axhspan(39.5, 40.5, color="0.88")
        column[0].set(title=title, xlim=minutes, ylim=temperatures)
        column[-1].set_xlabel("Time [min]")
    for axes, label in zip(grid[:, 0], SIGNALS.values(), strict=True):
        axes.set_ylabel(label)
    grid[0, 0].legend(frameon=False, loc="lower right")
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with cosim.replacing(path) as draft:
        figure.savefig(draft, dpi=90)
