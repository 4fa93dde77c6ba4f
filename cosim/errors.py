"""The two ways in which cosim fails: bad input, and a simulation that breaks."""

import difflib
import errno
import importlib.util
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

MOST_PROBLEMS = 30
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class InputError(Exception):
    """Bad input, found before anything runs (exit status 2).

    Each argument is one problem, written as ``place: cause; remedy``.
    """

    def __str__(self) -> str:
        lines = list(self.args[:MOST_PROBLEMS])
        if len(self.args) > MOST_PROBLEMS:
            lines.append(f"... and {len(self.args) - MOST_PROBLEMS} more")
        return "\n".join(lines)


class SimulationError(Exception):
    """A plant or a controller failed while it ran (exit status 3)."""

    def __init__(self, *message: object, run: Any = None) -> None:
        super().__init__(*message)
        self.run = run
        """Where a `Simulation` raises it, the failed `Run`, with its trace up to the failure."""


class Problems:
    """Collects problems, so that a user sees all of a file's at once."""

    def __init__(self) -> None:
        self._found: dict[str, None] = {}

    def __len__(self) -> int:
        return len(self._found)

    def add(self, place: object, message: str) -> None:
        """Note one problem."""
        self._found[f"{place}: {message}"] = None

    @contextmanager
    def at(self, place: object) -> Iterator[None]:
        """Note an `InputError` as it is, or a `ValueError` as a problem at `place`, and go on."""
        try:
            yield
        except InputError as error:
            self._found.update(dict.fromkeys(error.args))
        except ValueError as error:
            self.add(place, str(error))

    def raise_any(self) -> None:
        """Raise an `InputError` with all that was noted, if anything was."""
        if self._found:
            raise InputError(*self._found)


def suggestion(name: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the closest known one, or else a list of them."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    if close := difflib.get_close_matches(name.lower(), by_lower_case, n=1):
        return f"did you mean {by_lower_case[close[0]]!r}?"
    names = sorted(by_lower_case.values())
    if not names:
        return "there are none to choose from"
    return f"choose from {', '.join(names[:20])}" + (", ..." if len(names) > 20 else "")


def some_of(names: Iterable[str], most: int = 6) -> str:
    """The first few names, and how many more there are."""
    names = [*names]
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Refuse `purpose` unless `module`, which comes with the package's `extra`, is installed."""
    if importlib.util.find_spec(module) is None:
        raise InputError(
            f"{purpose} needs {module}, which is not installed; add the extra '{extra}': "
            f'in a checkout of cosim, pip install ".[{extra}]"'
        )
