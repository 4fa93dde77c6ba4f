"""The finished runs of a sweep, in a file from which it can resume.

After a header, each line holds a job's fingerprint, the tag of its sweep, and its run as JSON.
Lines are appended, so an interruption can damage the last one at most, and that run is repeated.
"""

import base64
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cosim.errors import InputError
from cosim.execution.identity import Fingerprints
from cosim.execution.task import Finished, JobTask
from cosim.files import naming, replacing
from cosim.outcome import Run
from cosim.plan import Job, Scenario
from cosim.trace import Array, Trace
from cosim.workers.code.modules import combined, has_changed

HEADER = b"cosim: finished runs of a sweep. Deleting this file only means that they run again.\n"


class Journal:
    """One file. Failed runs are not in it, so they get another chance."""

    def __init__(self, path: Path, scenario: Scenario) -> None:
        self._path, self._tag = path.absolute(), _tag(scenario)
        self._fingerprints = Fingerprints(scenario.provenance["versions"])
        self._opened = False
        if os.path.lexists(path) and not _is_journal(path):
            raise InputError(
                f"{path}: this is no file of finished runs; move it away, or name another"
            )

    def _key(self, task: JobTask) -> bytes:
        return f"{self._fingerprints.of(task.job)}{'+' * task.keeps_output}".encode()

    def recall(self, tasks: Iterable[JobTask]) -> Iterator[tuple[JobTask, Run]]:
        """The runs of those tasks that have finished before, with nothing changed since."""
        if not self._path.exists():
            return
        wanted: dict[bytes, list[JobTask]] = {}
        for task in tasks:
            wanted.setdefault(self._key(task), []).append(task)
        with self._path.open("rb") as file:
            for line in file:
                key, _, text = line.partition(b" ")
                if key in wanted and (entry := _valid(text.partition(b" ")[2])):
                    yield from ((task, _run(task.job, entry)) for task in wanted.pop(key))

    def add(self, arrivals: Iterable[tuple[JobTask, Finished]]) -> None:
        """Append runs."""
        lines = [
            b"%s %s %s\n" % (self._key(task), self._tag, json.dumps(_entry(run, imported)).encode())
            for task, (run, imported) in arrivals
            if run.error is None
        ]
        if not lines:
            return
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with naming(self._path), self._path.open("ab") as file:
            if not self._opened or not file.tell():
                lines.insert(
                    0, HEADER[file.tell() :] or b"\n"
                )  # which ends a line that was cut off
            file.write(b"".join(lines))  # at once, since another command may append too
        self._opened = True


def discard(path: Path, scenario: Scenario) -> None:
    """Take out the runs of a sweep that is complete. The journal goes if no other sweep has any."""
    if not (scenario.swept and _is_journal(path) and path.stat().st_size):
        return
    others = re.compile(rb"[0-9a-f]{32}\+? (?!%s)[0-9a-f]{12} " % _tag(scenario))
    with path.open("rb") as file:
        kept = list(filter(others.match, file))
    if kept:
        with replacing(path) as draft:
            draft.write_bytes(b"".join([HEADER, *kept]))
    else:
        path.unlink(missing_ok=True)


def _tag(scenario: Scenario) -> bytes:
    """It tells a sweep from a trial of it, and stays when only code or data are edited."""
    controllers = sorted({job.controller for job in scenario.jobs})
    return combined([scenario.provenance["scenario"], *controllers])[:12].encode()


def _is_journal(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return HEADER.startswith(file.read(len(HEADER)))


def _valid(text: bytes) -> dict[str, Any] | None:
    try:
        entry: dict[str, Any] = json.loads(text)
    except ValueError:
        return None
    return None if any(has_changed(*file) for file in entry["imported"].items()) else entry


def _entry(run: Run, imported: Mapping[str, str]) -> dict[str, Any]:
    entry = {
        "metrics": run.metrics,
        "settling": {name: list(by_event.items()) for name, by_event in run.settling.items()},
        "swings": {name: list(by_event.items()) for name, by_event in run.swings.items()},
        "between_rows": _encoded(run.between_rows),
        "notes": run.notes,
        "log": run.log,
        "imported": imported,
    }
    if run.trace is not None:
        entry["held"] = sorted(run.trace.held)
        entry["columns"] = _encoded(run.trace.columns)
    return entry


def _run(job: Job, entry: dict[str, Any]) -> Run:
    trace = None
    if "columns" in entry:
        columns = _decoded(entry["columns"])
        units = {name: job.units[name] for name in columns}
        trace = Trace(columns, units, job.events, frozenset(entry["held"]))
    return Run(
        job.controller,
        job.case,
        entry["metrics"],
        settling={name: dict(pairs) for name, pairs in entry["settling"].items()},
        trace=trace,
        notes=tuple(entry["notes"]),
        log=entry["log"],
        swings={name: dict(pairs) for name, pairs in entry["swings"].items()},
        between_rows=_decoded(entry["between_rows"]),
    )


def _encoded(columns: Mapping[str, Array]) -> dict[str, str]:
    return {name: base64.b64encode(x.astype("<f8").data).decode() for name, x in columns.items()}


def _decoded(texts: Mapping[str, str]) -> dict[str, Array]:
    return {
        name: np.frombuffer(base64.b64decode(text), "<f8").astype(float)
        for name, text in texts.items()
    }
