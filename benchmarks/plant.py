"""What the heat pump costs to solve, beside OpenModelica's own export of the same sources.

Run it with OpenModelica on PATH: python -m benchmarks.plant
"""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import cosim
from cosim.fmi.export import modelica

FMUS = Path(__file__).parents[1] / "fmus"
SCENARIO, DURATION = "cold_start_-20", 1800.0
REPEATS = 25


def stock_export(target: modelica.Target, folder: Path) -> Path:
    """A plant file for the FMU that buildModelFMU gives, with the same solver and tolerance."""
    script = [f'loadFile("{source.as_posix()}/package.mo");' for source in target.sources]
    script += [
        'setCommandLineOptions("--fmiFlags=s:cvode --fmiFilter=protected");',
        f'buildModelFMU({target.model}, version="2.0", fmuType="me_cs", '
        f'fileNamePrefix="{target.fmu.stem}", platforms={{"static"}});',
    ]
    (folder / "stock.mos").write_text("\n".join(script), encoding="utf-8")
    subprocess.run(["omc", "stock.mos"], cwd=folder, check=True, capture_output=True)
    return Path(shutil.copy(target.fmu.with_suffix(".yaml"), folder))


def timed(plant: Path) -> tuple[float, cosim.Run]:
    """The CPU seconds of a whole run under the rule-based strategy, and the run."""
    began = time.process_time()
    run = cosim.run(SCENARIO, plant=plant, controllers=["rule"], in_process=True)["rule"]
    return time.process_time() - began, run


def main() -> None:
    """Print each export's speed, and how far their results are apart."""
    target = modelica.library_targets(FMUS / "ElectricCar")[0]
    with tempfile.TemporaryDirectory() as folder:
        plants = target.fmu.with_suffix(".yaml"), stock_export(target, Path(folder))
        rounds = [[timed(plant) for plant in plants] for _ in range(REPEATS)]
    ours, stock = (min(seconds for seconds, _ in runs) for runs in zip(*rounds, strict=True))
    first, second = (run.frame["supply_temperature"] for _, run in rounds[0])
    print(f"cosim build:   {DURATION / ours:,.0f} times real time")
    print(f"buildModelFMU: {DURATION / stock:,.0f} times real time")
    print(
        f"ratio {stock / ours:.2f}; supply temperatures {(first - second).abs().max():.2g} K apart"
    )


if __name__ == "__main__":
    main()
