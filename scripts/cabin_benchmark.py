"""The measured benchmark of docs/identify.md: python scripts/cabin_benchmark.py TRIPS.csv

The data are M. Steinstraeter, J. Buberger and D. Trifonov (TU Munich), "Battery and Heating Data in
Real Driving Cycles", IEEE DataPort 2020, doi:10.21227/6jr9-5235: 22 winter trips of a BMW i3, as
10 s means under the column names below. They are not part of cosim.

Each day is held out in turn. A model and all its settings come from the other days alone.
"""

import time
from pathlib import Path

import click

from cosim.identify import identify
from cosim.identify.stable import fit_stable
from cosim.report import terminal
from cosim.report.grid import Grid
from cosim.tables import read_table

STATES = ["t_head_driver", "t_head_codriver", "t_footwell_driver", "t_footwell_codriver"]
VENTS = ("t_defrost", "t_feetvent", "t_vent")


@click.command()
@click.argument("trips", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(trips: Path) -> None:
    """Print the free-run RMSE of the paper's regression and of the default model."""
    vents = [name for name in read_table(trips).names if name.startswith(VENTS)]
    inputs = [*vents, "t_ambient", "speed_kmh"]
    results = [
        identify(trips, states=STATES, inputs=inputs, group="trip", hold_out="day", model=model)
        for model in ("linear", "stable")
    ]
    errors = [result.metrics["free_run"] for result in results]
    rows = {
        name: [error[part][name]["rmse"] for error in errors]
        for part in ("trips", "states")
        for name in errors[0][part]
    }
    rows["median trip"] = [error["median_trip_rmse"] for error in errors]
    rows["pooled"] = [error["rmse"] for error in errors]
    cells = [[name, *(f"{value:.2f}" for value in row)] for name, row in rows.items()]
    terminal.show_grid(terminal.console(), Grid(["RMSE [K]", "linear", "stable"], cells))
    started = time.process_time()
    fit_stable(results[-1].data)
    click.echo(f"One stable fit takes {time.process_time() - started:.1f} s of CPU time.")


if __name__ == "__main__":
    main()
