"""The cold start with `bfnn` as a script: FMPy, torch, pandas and matplotlib.

It borrows the control logic, so that both sides compute the same, but runs the networks in torch.
"""

import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from cosim_controllers.assisted import Bfnn
from cosim_controllers.protection import Protection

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
OUTPUTS = [
    "supply_temperature", "discharge_pressure", "intermediate_pressure",
    "discharge_temperature", "compressor_power", "heating_capacity",
]  # fmt: skip


class InTorch:
    """A weight that multiplies in torch."""

    __array_ufunc__ = None

    def __init__(self, weight: Any) -> None:
        self.weight = torch.tensor(weight)

    def __rmatmul__(self, features: Any) -> Any:
        return (torch.from_numpy(features) @ self.weight).numpy()


def simulate(fmu: str) -> pd.DataFrame:
    """Thirty minutes, second by second."""
    signals = AIR | {name: limits.start for name, limits in LIMITS.items()}
    slave = started(fmu, signals | {"start_temperature": 253.15})
    inputs, outputs = ([unzipped(fmu)[2][name] for name in names] for names in (LIMITS, OUTPUTS))
    signals["supply_setpoint"] = 40.0
    bfnn, protection = Bfnn(), Protection()
    bfnn.start(Context(LIMITS, note=lambda _: None))
    for network in (bfnn.forward, bfnn.inverse):
        network._layers = [(InTorch(weight), bias) for weight, bias in network._layers]
    rows = []
    for time in range(1801):
        signals.update(zip(OUTPUTS, slave.getReal(outputs), strict=True))
        for law in (bfnn, protection) if time % 10 == 0 else (protection,):
            commands = law.step(time, *(signals[name] for name in law.reads))
            for (name, limits), value in zip(LIMITS.items(), commands, strict=True):
                rate = np.inf if law is protection else limits.rate if time else limits.first_rate
                value = min(max(value, signals[name] - rate), signals[name] + rate)
                signals[name] = min(max(value, limits.min), limits.max)
        rows.append({"time": time, **signals})
        slave.setReal(inputs, [signals[name] for name in LIMITS])
        slave.doStep(time, 1.0)
    return pd.DataFrame(rows).set_index("time")


def main(fmu: str, out: str) -> None:
    """Print the metrics, then write them, the trace and a plot."""
    frame = simulate(fmu)
    error = (frame.supply_temperature - frame.supply_setpoint).abs()
    energy, heat = (np.trapezoid(frame[name]) for name in ("compressor_power", "heating_capacity"))
    metrics = pd.Series(
        {
            "settling_time": error[error > 0.5].index[-1] + 1,
            "energy_cop": heat / energy,
            "energy": energy / 3.6e6,
            "peak_discharge_pressure": frame.discharge_pressure.max(),
        }
    )
    print(metrics, flush=True)
    metrics.to_json(Path(out, "metrics.json"))
    frame.to_csv(Path(out, "bfnn.csv"))
    figure, axes = plt.subplots(4, 2, figsize=(12, 10), layout="tight")
    for panel, name in zip(axes.flat, [*OUTPUTS[:5], *LIMITS][:7], strict=False):
        frame[name].plot(ax=panel, title=name)
    figure.savefig(Path(out, "plot.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
