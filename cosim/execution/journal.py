"""The finished runs of a sweep or a study, in a file from which it can resume.

After a header, each line holds the key of a job, the tag of its sweep or study, the key of its
programs, and its run. Lines are appended, so an interruption can damage the last one at most.
"""

import base64
import contextlib
import dataclasses
import functools
import io
import os
import pickle
import sys
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cosim.errors import InputError
from cosim.execution.resuming import Keys
from cosim.execution.task import Finished, JobTask
from cosim.files import naming, replacing
from cosim.plan import Scenario
from cosim.workers.code.states import UNKNOWN, combined, has_changed

HEADER = b"cosim: finished runs of a sweep. Deleting this file only means that they run again.\n"
_TAG, _PROGRAMS = 1, 2
"""Positions among the words of a line."""
_DIFFERS = (
    "now gives another result, so its finished runs are repeated; either something that it reads "
    "has changed, or it does not repeat exactly"
)

Arrival = tuple[JobTask, Finished]


class Journal:
    """One file. Failed runs are not in it, so they get another chance."""

    def __init__(self, path: Path, tag: str) -> None:
        self._path, self._tag, self._keys = path.absolute(), tag, Keys()
        self._opened = False
        self._proven: set[bytes] = set()
        """The programs whose runs have been seen to repeat."""
        if os.path.lexists(path) and not _is_journal(path):
            raise InputError(
                f"{path}: this is no file of finished runs; move it away, or name another"
            )

    def recall(
        self, tasks: Iterable[JobTask], repeat: Callable[[Sequence[JobTask]], list[Arrival]]
    ) -> list[Arrival]:
        """The runs of those tasks that have finished before, with nothing changed since.

        Not every change can be seen. So of the runs that share their programs, the oldest and the
        newest are given to `repeat`, and all are forgotten unless both come out exactly as before.
        """
        found = self._found(tasks)
        samples = {
            task: (programs, finished)
            for programs, arrivals in found.items()
            if programs not in self._proven
            for task, finished in (arrivals[0], arrivals[-1])
        }
        for task, again in repeat(list(samples)) if samples else ():
            programs, before = samples[task]
            if programs in found and _essence(again) != _essence(before):
                print(f"{self._path}: a run of {task.job.controller} {_DIFFERS}", file=sys.stderr)
                _remove_lines(self._path, _PROGRAMS, programs)
                del found[programs]
                vars(self).pop("_offsets", None)
        self._proven.update(found)
        return [
            (task, finished._replace(run=dataclasses.replace(finished.run, case=task.job.case)))
            for arrivals in found.values()
            for task, finished in arrivals
        ]

    def add(self, arrivals: Iterable[Arrival]) -> None:
        """Append runs."""
        lines = [
            b"%s %s\n" % (self._words(task), _encoded(finished))
            for task, finished in arrivals
            if finished.run.error is None and UNKNOWN not in finished.dependencies.values()
        ]
        if not lines:
            return
        if not self._path.exists():
            self._path.parent.mkdir(parents=True, exist_ok=True)
        with naming(self._path), self._path.open("ab") as file:
            if not self._opened or not file.tell():
                lines.insert(0, HEADER[file.tell() :] or b"\n")  # which ends a cut-off line
            file.write(b"".join(lines))  # at once, since another command may append too
        self._opened = True

    def _words(self, task: JobTask) -> bytes:
        key = self._keys.of(task.job)
        kept = "+" * task.keeps_output + (combined(task.signals)[:8] if task.signals else "")
        return f"{key.run}{kept} {self._tag} {key.programs}".encode()

    @functools.cached_property
    def _offsets(self) -> dict[bytes, list[int]]:
        """Where the lines with each key began when this was first asked. A study asks often."""
        offsets: dict[bytes, list[int]] = {}
        with contextlib.suppress(FileNotFoundError), self._path.open("rb") as file:
            offset = 0
            for line in file:
                offsets.setdefault(line.partition(b" ")[0], []).append(offset)
                offset += len(line)
        return offsets

    def _found(self, tasks: Iterable[JobTask]) -> dict[bytes, list[Arrival]]:
        """By their programs, oldest first."""
        found: dict[bytes, list[Arrival]] = {}
        if not (self._offsets and self._path.exists()):
            return found
        wanted: dict[bytes, list[JobTask]] = {}
        for task in tasks:
            wanted.setdefault(self._words(task).split()[0], []).append(task)
        changed = functools.cache(has_changed)
        with self._path.open("rb") as file:
            for offset in sorted(x for key in wanted for x in self._offsets.get(key, ())):
                file.seek(offset)
                words = file.readline().split()
                finished = len(words) == 4 and words[0] in wanted and _decoded(words[3])
                if finished and not any(changed(*one) for one in finished.dependencies.items()):
                    arrivals = ((task, finished) for task in wanted.pop(words[0]))
                    found.setdefault(words[_PROGRAMS], []).extend(arrivals)
        return found


def discard(path: Path, scenario: Scenario) -> None:
    """Take out the runs of a sweep that is complete."""
    if scenario.swept:
        discard_tagged(path, tag_of(scenario))


def discard_tagged(path: Path, tag: str) -> None:
    """Take out the runs with a tag. The journal goes if it has no others."""
    if _is_journal(path) and path.stat().st_size:
        _remove_lines(path, _TAG, tag.encode())


def _remove_lines(path: Path, position: int, word: bytes) -> None:
    with path.open("rb") as file:
        kept = [line for line in file if len(x := line.split()) == 4 and x[position] != word]
    if kept:
        with replacing(path) as draft:
            draft.write_bytes(b"".join([HEADER, *kept]))
    else:
        path.unlink(missing_ok=True)


def tag_of(scenario: Scenario) -> str:
    """It tells a sweep from a trial of it, and stays when only code or data are edited."""
    controllers = sorted({job.controller for job in scenario.jobs})
    return combined([scenario.provenance["scenario"], *controllers])[:12]


def _is_journal(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return HEADER.startswith(file.read(len(HEADER)))


def _essence(finished: Finished) -> tuple[Any, ...]:
    """What a run computed. Its log and its notes may tell of other things, such as the date."""
    run = finished.run
    columns = run.trace.columns.values() if run.trace else ()
    checksums = [finished.checksum, *(zlib.crc32(column.tobytes()) for column in columns)]
    return run.error, repr({name: x and float(x) for name, x in run.metrics.items()}), checksums


def _encoded(finished: Finished) -> bytes:
    """Every field of a run, whichever it has, as a pickle of values only."""
    pickler = pickle.Pickler(stream := io.BytesIO())
    pickler.dispatch_table = {
        np.ndarray: lambda array: (_array, (array.astype("<f8").tobytes(),)),
        np.float64: lambda number: (float, (float(number),)),
    }
    pickler.dump((dataclasses.replace(finished.run, case={}), *finished[1:]))
    return base64.b64encode(stream.getbuffer())


def _decoded(text: bytes) -> Finished | None:
    try:
        return Finished(*_ValuesOnly(io.BytesIO(base64.b64decode(text))).load())
    except (pickle.UnpicklingError, EOFError, ValueError):
        return None


def _array(content: bytes) -> Any:
    return np.frombuffer(content, "<f8").astype(float)


class _ValuesOnly(pickle.Unpickler):
    """A results folder may come from anywhere, so reading one must not run code."""

    def find_class(self, module: str, name: str) -> Any:
        found = getattr(sys.modules.get(module), name, None)
        is_ours = module in ("cosim.outcome", "cosim.trace") and dataclasses.is_dataclass(found)
        if is_ours or found is float or found is _array:
            return found
        raise pickle.UnpicklingError(name)
