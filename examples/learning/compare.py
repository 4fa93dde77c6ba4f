"""Runs the policy on cases that it never saw, beside the shipped controllers and guessed weights.

python compare.py [CASES [WEIGHTS]]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import cosim

HERE = Path(__file__).parent
CASES = int(sys.argv[1]) if len(sys.argv) > 1 else 20
WEIGHTS = sys.argv[2] if len(sys.argv) > 2 else HERE / "weights.txt"
POLICIES = [
    {"use": f"{HERE}/policy.py:Learned", "name": name, "options": {"weights": weights}}
    for name, weights in (("guessed", HERE / "guessed.txt"), ("learned", WEIGHTS))
]

AMBIENT = {"inputs.ambient_temperature": {"min": -20, "max": 0}}
SETPOINT, AIRFLOW = {"min": 35, "max": 45}, {"min": 300, "max": 550}
KINDS = {
    "cold start": (
        "cold_start_-20",
        {"inputs.supply_setpoint": SETPOINT, "inputs.airflow": AIRFLOW},
    ),
    "setpoint step": ("setpoint_step", {"inputs.supply_setpoint.1 min": {"min": 37, "max": 45}}),
    "airflow step": ("airflow_step", {"inputs.airflow.5 min": {"min": 350, "max": 550}}),
    "mild cold start": ("cold_start_-20", {"inputs.ambient_temperature": {"min": 0, "max": 10}}),
}

HEADINGS = (
    "| Cases | Controller | Settled | Median [s] | Sooner than `rule` | Most overshoot [K] "
    "| Energy over `rule` | Peak [MPa] | With protection | Beyond limits | Valves fully open |"
)


def fully_open(run):
    """The share of its time for which both valves are at their maximum."""
    return np.mean((run.trace["eev1_opening"] >= 130) & (run.trace["eev2_opening"] >= 110))


print(HEADINGS + "\n" + "|---" * 11 + "|")
for kind, (name, swept) in KINDS.items():
    scenario = {
        "extends": name,
        "controllers": ["rule", "pi", "mpc", *POLICIES],
        "sensors": {"supply_temperature": {"noise": "0.05 K"}},
        "seed": 77,
        "sweep": {"samples": CASES, "seed": list(range(1000)), **AMBIENT, **swept},
    }
    result = cosim.run(scenario, traces=True)
    assert not result.failed, result.failed[0].error
    table = result.table.assign(settling_time=pd.to_numeric(result.table.settling_time))
    table["fully_open"] = [fully_open(run) for run in result.runs]
    runs = {
        name: rows.reset_index().fillna({"settling_time": np.inf})
        for name, rows in table.groupby("controller", sort=False)
    }
    for controller, its in runs.items():
        cells = (
            f"{CASES} × {kind}" if controller == "rule" else "",
            f"`{controller}`",
            np.isfinite(its.settling_time).sum(),
            f"{its.settling_time.median():.0f}",
            (its.settling_time < runs["rule"].settling_time).sum(),
            f"{its.overshoot.max():.1f}",
            f"{(its.energy / runs['rule'].energy).mean() - 1:+.1%}",
            f"{its.peak_discharge_pressure.max():.2f}",
            (its.protection_interventions > 0).sum(),
            (its.time_beyond_limits > 0).sum(),
            f"{its.fully_open.mean():.0%}",
        )
        print("|", " | ".join(map(str, cells)), "|")
