"""Rebuild every shipped FMU, and compare its results with the committed one's and a stock build's.

Run it in a checkout, with OpenModelica on PATH: python scripts/compare_builds.py
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import fmpy
import numpy as np
from numpy.typing import NDArray

CHECKOUT = Path(__file__).parents[1]
DURATION = 600.0  # s
TOLERANCE = 1e-3  # of each output's largest value; another compiler may round differently
FAULTS = {
    False: "not what its sources give; run scripts/rebuild_fmus.py",
    True: "not what a stock build gives; look at the edits in cosim/fmi/export/modelica/runtime.py",
}


def response(fmu: Path) -> NDArray[np.float64]:
    """Every output, in columns, as the inputs go from their start values to a tenth more."""
    description = fmpy.read_model_description(fmu)
    inputs = [v for v in description.modelVariables if v.causality == "input" and v.type == "Real"]
    table = np.array(
        [
            (time, *(factor * float(v.start) for v in inputs))
            for time, factor in ((0, 1), (300, 1.1))
        ],
        dtype=[(name, float) for name in ("time", *(v.name for v in inputs))],
    )
    result = fmpy.simulate_fmu(str(fmu), stop_time=DURATION, output_interval=5.0, input=table)
    return np.array(result.tolist())


def deviation(committed: Path, rebuilt: Path) -> float:
    """The largest difference between two FMUs' outputs, relative to each output's size."""
    old, new = response(committed), response(rebuilt)
    if old.shape != new.shape:
        return np.inf
    return float(np.max(np.abs(new - old) / np.maximum(np.abs(old).max(axis=0), 1e-9)))


def members(fmu: Path) -> set[tuple[str, int]]:
    """Its files, with their checksums."""
    with zipfile.ZipFile(fmu) as archive:
        return {(member.filename, member.CRC) for member in archive.infolist()}


def main() -> int:
    """Print a line for each build; the status is 1 if any differs."""
    status = 0
    for stock, fault in FAULTS.items():
        with tempfile.TemporaryDirectory() as folder:
            command = [
                sys.executable,
                "-m",
                "cosim",
                "build",
                "--out",
                folder,
                *["--stock"] * stock,
            ]
            built = subprocess.run(
                command, cwd=CHECKOUT, check=True, stdout=subprocess.PIPE, text=True
            )
            for rebuilt in map(Path, built.stdout.splitlines()):
                committed = CHECKOUT / "fmus" / rebuilt.name
                off = deviation(committed, rebuilt)
                same = members(rebuilt) <= members(committed)  # which has more binaries
                build = (
                    "a stock build" if stock else f"{'the same' if same else 'other'} bytes rebuilt"
                )
                print(f"{committed.name}: {build}, results differ by {off:.1e}")
                if not off <= TOLERANCE:
                    print(f"{committed}: {fault}", file=sys.stderr)
                    status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
