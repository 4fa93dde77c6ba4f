"""How well `cosim check` tells chance from change, on the heat pump at random conditions.

Each case gets a fresh baseline. Thousandths of a kelvin in the ambient temperature should then
pass, and a compressor that is 2% off, or a sensor that is 0.2 K off, should fail.
"""

import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import click

import cosim
from cosim.check import Verdict, check

CONTROLLERS = ("rule", "fnn", "bfnn", "pi", "mpc")
NUDGES = (0.001, -0.001, 0.002, -0.003)
AMBIENT = "inputs.ambient_temperature"
BIAS = "sensors.supply_temperature.bias"
UNSEEN = "bias, with the sensor's own curve ignored"


def drawn(seed: int, count: int) -> Iterator[dict[str, Any]]:
    """Cold starts, setpoint steps and airflow steps in turn, at round values, as people type."""
    draw = random.Random(seed)
    for number in range(count):
        setpoint, airflow = draw.randint(32, 45), draw.randrange(250, 451, 10)
        inputs: dict[str, Any] = {
            "ambient_temperature": draw.randint(-20, 2),
            "supply_setpoint": setpoint,
            "airflow": airflow,
        }
        if number % 3 == 1:
            inputs["supply_setpoint"] = {0: setpoint, 60: setpoint + draw.choice([-5, -3, 3, 5])}
        elif number % 3 == 2:
            inputs["airflow"] = {0: airflow, 300: airflow + draw.choice([-80, 100, 150, 200])}
        yield {
            "plant": "co2_heat_pump",
            "warm_up": "20 min" if number % 3 else 0,
            "duration": "20 min",
            "inputs": inputs,
            "check": {"ignore": ["mean_compressor_speed"]},
        }


def trials(scenario: dict[str, Any], sign: int) -> Iterator[tuple[str, dict[str, Any]]]:
    """The kind and the settings of each nudge and each change."""
    for nudge in NUDGES:
        yield "nudge", {AMBIENT: scenario["inputs"]["ambient_temperature"] + nudge}
    parameters = cosim.describe_plant(scenario["plant"]).parameters
    for name in ("displacement", "compressor_efficiency"):
        yield name, {f"parameters.{name}": float(parameters[name]) * (1 + 0.02 * sign)}
    yield "bias", {BIAS: 0.2 * sign}
    ignored = [*scenario["check"]["ignore"], "supply_temperature_measured"]
    yield UNSEEN, {BIAS: 0.2 * sign, "check.ignore": ignored}


def verdicts(
    scenario: dict[str, Any], sign: int, controllers: Sequence[str]
) -> Iterator[tuple[str, Verdict]]:
    """Each trial's kind and verdict, against a fresh baseline."""
    with tempfile.TemporaryDirectory() as folder:
        check(scenario, folder, accept=True, controllers=controllers)
        for kind, settings in trials(scenario, sign):
            yield kind, check(scenario, folder, controllers=controllers, overrides=settings)


@click.command()
@click.option("--seed", default=3, help="Of the cases. The gate was developed on 0 to 2.")
@click.option("--cases", default=15)
@click.option("--controller", "controllers", multiple=True, default=CONTROLLERS)
def main(seed: int, cases: int, controllers: Sequence[str]) -> None:
    """Print, as a Markdown table, how many runs got the right verdict."""
    right, tried = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for number, scenario in enumerate(drawn(seed, cases)):
        for kind, verdict in verdicts(scenario, (-1) ** number, controllers):
            for run in verdict.runs:
                is_right = run.passed == (kind == "nudge")
                tried[kind, run.label] += 1
                right[kind, run.label] += is_right
                if kind == "nudge":
                    tried["of them by the ensemble", run.label] += 1
                    right["of them by the ensemble", run.label] += run.by_chance
                if not is_right:
                    click.echo(f"{scenario['inputs']}, {run.label}: {kind} {run.notes}", err=True)
    click.echo(f"| | {' | '.join(controllers)} | all |\n{'|---' * (len(controllers) + 2)}|")
    for kind in dict.fromkeys(kind for kind, _ in tried):
        counts = [(right[kind, name], tried[kind, name]) for name in controllers]
        total = f"{sum(one for one, _ in counts)} of {sum(one for _, one in counts)}"
        click.echo(f"| {kind} | {' | '.join(str(one) for one, _ in counts)} | {total} |")


if __name__ == "__main__":
    main()
