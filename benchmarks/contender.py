"""Times one tool at one kind of work, in a process of its own."""

import importlib
import json
import sys

ANSWER = "timed: "
"""What a line with a result begins with. Tools print others."""


def main(tool: str, work: str, *arguments: str) -> None:
    """For each line of input, do the work once, and print its time and its answer."""
    function = getattr(importlib.import_module(f"benchmarks.tools.{tool}"), work)
    for line in sys.stdin:
        print(f"\n{ANSWER}{json.dumps(function(*arguments, *line.split()))}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
