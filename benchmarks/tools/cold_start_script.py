"""The cold start with `bfnn`, as a careful user's script: FMPy, NumPy, pandas and matplotlib.

It borrows the control logic, whose networks run in NumPy, so that both sides compute the same. Like
cosim, it prints its metrics before it imports what only the files need.
"""

import sys
from pathlib import Path

import numpy as np
from cosim_controllers.assisted import Bfnn
from cosim_controllers.protection import Protection
from numpy.typing import NDArray

from benchmarks.tools.with_fmpy import started, unzipped
from cosim import Context, Limits

LIMITS = {
    "compressor_speed": Limits(2000, 7000, 2000, 300, 800),
    "eev1_opening": Limits(70, 130, 90, 6, 25),
    "eev2_opening": Limits(50, 110, 66, 6, 30),
}
AIR = {
    "ambient_temperature": -20.0,
    "inlet_temperature": -20.0,
    "face_velocity": 3.0,
    "airflow": 300.0,
}
PLOTTED = ["supply_temperature", "discharge_pressure", "intermediate_pressure", "compressor_power"]

Columns = dict[str, NDArray[np.float64]]


def simulate(fmu: str) -> Columns:
    """Thirty minutes, second by second."""
    signals = AIR | {name: limits.start for name, limits in LIMITS.items()}
    slave = started(fmu, signals | {"start_temperature": 253.15})
    _, description, references = unzipped(fmu)
    measured = [one.name for one in description.modelVariables if one.causality == "output"]
    inputs, outputs = ([references[name] for name in names] for names in (LIMITS, measured))
    signals["supply_setpoint"] = 40.0
    bfnn, protection = Bfnn(), Protection()
    for each in (bfnn, protection):
        each.start(Context(LIMITS, note=lambda _: None))
    rows = []
    for time in range(1801):
        signals.update(zip(measured, slave.getReal(outputs), strict=True))
        for law in (bfnn, protection) if time % 10 == 0 else (protection,):
            commands = law.step(time, *(signals[name] for name in law.reads))
            for (name, limits), value in zip(LIMITS.items(), commands, strict=True):
                rate = np.inf if law is protection else limits.rate if time else limits.first_rate
                value = min(max(value, signals[name] - rate), signals[name] + rate)
                signals[name] = min(max(value, limits.min), limits.max)
        rows.append((time, *signals.values()))
        slave.setReal(inputs, [signals[name] for name in LIMITS])
        slave.doStep(time, 1.0)
    return dict(zip(["time", *signals], np.array(rows).T, strict=True))


def main(fmu: str, out: str) -> None:
    """Print the metrics, then write them, the trace and a plot."""
    trace = simulate(fmu)
    error = np.abs(trace["supply_temperature"] - trace["supply_setpoint"])
    energy, heat = (np.trapezoid(trace[name]) for name in ("compressor_power", "heating_capacity"))
    metrics = {
        "settling_time": trace["time"][error > 0.5][-1] + 1,
        "energy_cop": heat / energy,
        "energy": energy / 3.6e6,
        "peak_discharge_pressure": trace["discharge_pressure"].max(),
    }
    print(*(f"{name:24}{value:10.4g}" for name, value in metrics.items()), sep="\n", flush=True)

    import pandas as pd
    from matplotlib.figure import Figure

    pd.Series(metrics).to_json(Path(out, "metrics.json"))
    pd.DataFrame(trace).to_csv(Path(out, "bfnn.csv"), index=False)
    figure = Figure(figsize=(12, 10))
    for place, name in enumerate([*PLOTTED, *LIMITS], 1):
        figure.add_subplot(4, 2, place, title=name).plot(trace["time"], trace[name])
    figure.savefig(Path(out, "plot.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
