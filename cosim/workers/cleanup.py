"""Cleans up after a parent that was killed. It is a process of its own, and imports little.

A worker could not do this: one that hangs inside an FMU may never run Python again. The parent
writes a line with a worker's process id when that starts, and another when it has ended.
"""

import os
import sys


def end_group(process: int) -> None:
    """End a worker, and whatever its FMUs started. On Windows, its job object sees to those."""
    try:
        if sys.platform == "win32":
            os.kill(process, 9)
        else:
            os.killpg(process, 9)
    except OSError:
        return  # it is gone already


def _wait_and_clean(folder: str) -> None:
    alive: set[int] = set()
    for line in sys.stdin.buffer:
        alive ^= {int(line)}
    for process in alive:
        end_group(process)

    import shutil
    import time

    for pause in (0, 0.1, 0.5, 2, 5):  # Windows keeps the files of a process that is still ending
        if os.path.lexists(folder):
            time.sleep(pause)
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _wait_and_clean(sys.argv[1])
