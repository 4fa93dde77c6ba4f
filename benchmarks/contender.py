"""Times one tool at one kind of work, in a process of its own."""

import importlib
import json
import sys

TRIES = 3
"""The first one also pays for imports, caches and worker processes."""


def main(tool: str, work: str, *arguments: str) -> None:
    """Print the best time and the answer, as the last line."""
    function = getattr(importlib.import_module(f"benchmarks.tools.{tool}"), work)
    print("\n" + json.dumps(min(function(*arguments) for _ in range(TRIES))))


if __name__ == "__main__":
    main(*sys.argv[1:])
