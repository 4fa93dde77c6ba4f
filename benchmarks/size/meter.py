"""The time and the memory of a whole process."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.fixtures import ROOT

Command = list[object]

# A child's peak memory starts from its parent's, so a small process stands between.
_METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], stdout=sys.stderr, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


class Cost(NamedTuple):
    """What a command took."""

    seconds: float
    processor: float
    """The seconds of all its processes."""
    megabytes: float
    """Of its largest process."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.processor:.1f} s of CPU), {self.megabytes:.0f} MB"


def measured(command: Command, folder: Path) -> Cost:
    """Run a Python command in a folder, with a cache of its own there."""
    environment = os.environ | {"PYTHONPATH": str(ROOT), "COSIM_CACHE": str(folder / "cache")}
    arguments = [sys.executable, "-c", _METER, *map(str, command)]
    done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr[-2000:]}")
    seconds, processor, peak = map(float, done.stdout.split())
    return Cost(seconds, processor, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)
