"""An identification's figures as tables, and as a page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cosim.identify.dataset import Trip
from cosim.identify.evaluation import Evaluation
from cosim.report import page
from cosim.report.charts import TIME, Chart, Line, color
from cosim.report.grid import Cell, Grid
from cosim.report.text import counted, heading, number_format, plain_unit, typeset

MOST_CHARTS = 60
SPLITS = {
    "groups": "Each trip is run freely by a model that was fitted without its group.",
    "time": "Each stretch of a trip is scored by a model that was fitted on the time before it.",
}

Metrics = Mapping[str, Any]


def headline(metrics: Metrics) -> list[str]:
    """The pooled errors, in words."""
    free_run, one_step = metrics["free_run"], metrics["one_step"]
    pooled = f"NRMSE {_number(100 * free_run['nrmse'])}%"
    if "rmse" in free_run:
        unit = plain_unit(next(iter(metrics["units"].values())))
        rmse, median = (
            f"{_number(free_run[key])} {unit}".strip() for key in ("rmse", "median_trip_rmse")
        )
        pooled = f"RMSE {rmse} (median trip {median}), {pooled}"
    return [
        f"Free run, held out: {pooled}",
        f"One step of {metrics['step']:g} s, held out: MSE {one_step['mse']:.2e} ± "
        f"{one_step['mse_deviation']:.1e}, NRMSE {_number(100 * one_step['nrmse'])}%",
    ]


def state_table(metrics: Metrics) -> Grid:
    """The free run's error in each state's own unit."""
    rows: list[list[Cell | str]] = [
        [
            name,
            Cell(plain_unit(metrics["units"][name]), "faint"),
            *(_number(error[key]) for key in ("rmse", "largest")),
        ]
        for name, error in metrics["free_run"]["states"].items()
    ]
    return Grid(["state", "unit", "RMSE", "largest error"], rows, labels=2)


def trip_table(metrics: Metrics) -> Grid:
    """The free run's error on each trip."""
    trips = metrics["free_run"]["trips"]
    columns = {"NRMSE [%]": [100 * trip["nrmse"] for trip in trips.values()]}
    if "rmse" in metrics["free_run"]:
        title = heading("RMSE", plain_unit(next(iter(metrics["units"].values()))))
        columns = {title: [trip["rmse"] for trip in trips.values()], **columns}
    texts = [[format(value, number_format(each)) for value in each] for each in columns.values()]
    samples = [str(trip["samples"]) for trip in trips.values()]
    return Grid(["trip", "samples", *columns], list(zip(trips, samples, *texts, strict=True)))


def search_table(metrics: Metrics) -> Grid:
    """The best perceptrons, as in the paper's Table 4."""
    rows = [
        [
            str(rank),
            f"{len(hidden)} × {hidden[0]} {one['activation']}"
            if (hidden := one["hidden"])
            else "0",
            f"{one['dropout']:.2f}",
            f"{one['learning_rate']:.4f}",
            f"{one['mse']:.2e} ± {one['mse_deviation']:.1e}",
        ]
        for rank, one in enumerate(metrics.get("search", ()), 1)
    ]
    return Grid(["rank", "hidden layers", "dropout", "learning rate", "one-step MSE"], rows, 2)


def report_page(description: str, metrics: Metrics, evaluation: Evaluation) -> str:
    """report.html."""
    data, errors = evaluation.data, metrics["free_run"]["trips"]
    trips = [trip for trip in data.trips if trip.name in errors]
    trips.sort(key=lambda trip: -errors[trip.name]["nrmse"])
    kinds = list(dict.fromkeys(state.unit for state in data.states))
    per_trip = sum(-(-[s.unit for s in data.states].count(unit) // 4) for unit in kinds)
    shown = trips[: max(1, MOST_CHARTS // per_trip)]
    which = "The worst trip comes first."
    if len(shown) < len(trips):
        which = f"The worst {counted(len(shown), 'trip')} of {len(trips):,}."
    return page.document(
        "Learned plant",
        description,
        page.verdict(headline(metrics)[0], headline(metrics)[1:]),
        page.notice("Notes", metrics["notes"]),
        page.section(
            "Errors",
            page.paragraph(f"{SPLITS[metrics['split']]} The plant is fitted on all data.", "faint"),
            page.table(state_table(metrics)),
        ),
        page.section("Trips", page.table(replace(trip_table(metrics), sortable=True))),
        page.section("Search", page.table(search_table(metrics))),
        page.section(
            "Free runs",
            page.paragraph(which, "faint"),
            page.plots([chart for trip in shown for chart in _charts(evaluation, trip, kinds)]),
        ),
        page.section("Provenance", page.facts(metrics["provenance"])),
    )


def _charts(evaluation: Evaluation, trip: Trip, units: Sequence[str | None]) -> list[Chart]:
    """Up to four states of one unit in each chart."""
    data, free_run = evaluation.data, evaluation.free_runs[trip.name]
    times = trip.start_time + data.step * np.arange(len(trip))
    extremes = data.state_range()
    drawn = np.where(abs(extremes.scale(free_run) - 0.5) < 3, free_run, np.nan)  # not a runaway
    charts = []
    for unit in units:
        alike = [index for index, state in enumerate(data.states) if state.unit == unit]
        for first in range(0, len(alike), 4):
            shades = {at: color(shade) for shade, at in enumerate(alike[first : first + 4])}
            lines = [
                Line(times, trip.states[:, at], shade, label=data.states[at].name)
                for at, shade in shades.items()
            ]
            lines += (
                Line(
                    times,
                    drawn[:, at],
                    shade,
                    label=f"{data.states[at].name}, model",
                    style="dashed",
                )
                for at, shade in shades.items()
            )
            charts.append(Chart(trip.name, typeset(unit or ""), TIME, lines, link=trip.name))
    return charts


def _number(value: float) -> str:
    return f"{value:#.3g}" if not 100 <= value < 1e6 else f"{value:.0f}"
