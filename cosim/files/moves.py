"""Renames files, all or none.

No file system renames several files in one step. So `OutputFolder` runs this file as a process in
a session of its own, which goes on when the command is killed. It imports little, to start quickly.
"""

import marshal
import os
import sys


def move_all(plan: str) -> None:
    """Make those of the planned moves that are still to make. If one fails, take them back."""
    with open(plan, "rb") as file:
        moves: list[tuple[str, str]] = marshal.load(file)
    made = []
    try:
        for source, target in moves:
            if os.path.lexists(source) and not os.path.lexists(target):
                os.makedirs(os.path.dirname(target), exist_ok=True)
                os.rename(source, target)
            made.append((source, target))
    except BaseException:
        for source, target in reversed(made):
            if os.path.lexists(target) and not os.path.lexists(source):
                os.rename(target, source)
        raise


if __name__ == "__main__":
    move_all(sys.argv[1])
