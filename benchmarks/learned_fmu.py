"""Times one step of a learned FMU: python -m benchmarks.learned_fmu [FMU]

A call from Python costs more than the step itself, so one call asks for many of the model's steps.
Each of them does all that a call for a single step does.
"""

import tempfile
import time
from pathlib import Path

import click
import fmpy

SHIPPED = Path(__file__).parent.parent / "fmus" / "cabin_learned.fmu"
STEPS = 100_000


@click.command()
@click.argument("fmu", type=click.Path(exists=True), default=str(SHIPPED))
def main(fmu: str) -> None:
    """Print the CPU time of one step, inside the FMU and through FMPy."""
    description = fmpy.read_model_description(fmu)
    step = float(description.defaultExperiment.stepSize)
    with tempfile.TemporaryDirectory() as folder:
        instance = fmpy.instantiate_fmu(fmpy.extract(fmu, folder), description)
        instance.setupExperiment(startTime=0)
        instance.enterInitializationMode()
        instance.exitInitializationMode()
        started = time.process_time()
        instance.doStep(0, STEPS * step)
        between = time.process_time()
        for count in range(STEPS, 2 * STEPS):
            instance.doStep(count * step, step)
        ended = time.process_time()
        instance.terminate()
        instance.freeInstance()
    inside, through = (1e6 * span / STEPS for span in (between - started, ended - between))
    click.echo(f"A step of {step:g} s: {inside:.2f} µs in the FMU, {through:.2f} µs through FMPy")


if __name__ == "__main__":
    main()
