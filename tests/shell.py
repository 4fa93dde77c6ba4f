"""The `cosim` command, as a user starts it."""

import subprocess
import sys


def cosim(*arguments, cwd, **options):
    command = [sys.executable, "-m", "cosim", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", **options)
