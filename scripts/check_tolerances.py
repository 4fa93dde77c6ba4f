"""How well the heat pump's default tolerances tell noise from a changed plant.

For each scenario and controller, a few thousandths of a kelvin in the ambient temperature should
pass `cosim check`, and 2% more displacement should fail it.
"""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files

import click
from fmpy import read_model_description

from cosim.check import Verdict, check

AMBIENT = {"cold_start_-20": -20.0, "setpoint_step": -10.0, "airflow_step": -10.0}
CONTROLLERS = ("rule", "fnn", "bfnn", "pi", "mpc")
NUDGES = (0.001, -0.001, 0.002, -0.003)


def displacement() -> float:
    """The shipped compressor's."""
    model = read_model_description(str(files("cosim_fmus") / "co2_heat_pump.fmu"))
    return next(float(one.start) for one in model.modelVariables if one.name == "displacement")


def verdicts(scenario: str, ambient: float, nudges: Sequence[float]) -> Iterator[Verdict]:
    """Against a fresh baseline: one for each nudge, and then one for the larger compressor."""
    key = "inputs.ambient_temperature"
    changes = [{key: ambient + nudge} for nudge in nudges]
    changes.append({key: ambient, "parameters.displacement": 1.02 * displacement()})
    with tempfile.TemporaryDirectory() as folder:
        check(scenario, folder, accept=True, controllers=CONTROLLERS, overrides={key: ambient})
        for change in changes:
            yield check(scenario, folder, controllers=CONTROLLERS, overrides=change)


@click.command()
@click.option("--warmer", multiple=True, default=[0.0], help="K above each scenario's ambient.")
def main(warmer: Sequence[float]) -> None:
    """Print how many nudged runs pass, and how many with more displacement fail."""
    passed, caught = Counter[str](), Counter[str]()
    conditions = [(name, ambient + more) for name, ambient in AMBIENT.items() for more in warmer]
    for scenario, ambient in conditions:
        *nudged, larger = verdicts(scenario, ambient, NUDGES)
        caught.update(run.label for run in larger.runs if run.differences)
        for nudge, verdict in zip(NUDGES, nudged, strict=True):
            passed.update(run.label for run in verdict.runs if not run.differences)
            for run in verdict.runs:
                for difference in run.differences:
                    place = f"{scenario} at {ambient + nudge:g} degC, {run.label}"
                    click.echo(f"{place}: {difference}", err=True)
    for name in CONTROLLERS:
        click.echo(
            f"{name}: {passed[name]} of {len(conditions) * len(NUDGES)} nudges pass, "
            f"{caught[name]} of {len(conditions)} larger compressors fail"
        )


if __name__ == "__main__":
    main()
