"""A job as a task for the pool."""

import contextlib
import functools
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cosim import fmi
from cosim.engine.memory import LONGEST_BURST, ROWS, Memory
from cosim.errors import InputError
from cosim.fmi.archive import unpack
from cosim.fmi.description import read_outline
from cosim.outcome import Run
from cosim.plan import Asset, Fmu, Job
from cosim.simulation.job import Ending, conclude, execute, never_run
from cosim.simulation.layout import Layout
from cosim.workers.channel import open_shared
from cosim.workers.code.dependencies import note_file
from cosim.workers.task import Report, Task
from cosim.workers.worker import shared_memory


class Finished(NamedTuple):
    """A run, and what else it would take to repeat it."""

    run: Run
    dependencies: Mapping[str, str] = {}
    checksum: int = 0
    """Of its trace, unless that was kept."""


class JobTask(Task):
    """A job among those of all the scenarios that run together."""

    group: int
    signals: tuple[str, ...] = ()
    """If any are named, its trace keeps only these."""

    def __init__(self, scenario: int, position: int, job: Job, keep_trace: bool) -> None:
        self.group, self.position, self.job, self.keeps_output = scenario, position, job, keep_trace
        self.environment, self.timeout = job.environment, job.timeout
        self.is_repeatable = job.real_time is None  # a paced run may have acted on the world

    def preparations(self) -> list[tuple[Any, ...]]:
        """Its FMUs are unzipped, and compiled if they have to be."""
        return [(fmi.prepare, fmu.file.path, fmu.kind) for fmu in self.job.fmus]

    def run(self) -> tuple[Ending, str | None]:
        """Simulate and score the job."""
        for text in (text for fmu in self.job.fmus for text in texts_of(fmu)):
            if os.path.isabs(text):  # noqa: PTH117 (it may be any text)
                note_file(text)
        layout = Layout(self.job)
        ending = execute(layout, layout.memory(shared_memory(layout.size)), self.keeps_output)
        return ending, ending.cause

    def conclude(self, report: Report, memory: str | None) -> Finished:
        """The run. If the worker was lost, the memory says where."""
        if report.failure and not memory:  # it was lost with a cluster's worker
            return Finished(never_run(self.job, report.failure))
        ending = report.value or Ending(cause=report.failure)
        ending.log = report.log
        run = conclude(self.job, ending, _read(memory, Layout(self.job)) if memory else None)
        if report.first_failure and run.error is None:
            note = "it took a second try, in a fresh worker; in one that had served other runs, "
            run = replace(run, notes=(*run.notes, note + report.first_failure))
        if self.signals and run.trace:
            kept = {x: run.trace[x].copy() for x in ("time", *self.signals) if x in run.trace}
            run = replace(run, trace=replace(run.trace, columns=kept), between_rows={})
        return Finished(run, report.dependencies, report.checksum)


def texts_of(fmu: Fmu) -> list[str]:
    """The values of its text parameters, which may name files that it reads."""
    given = [one for one in fmu.parameters.values() if isinstance(one, str)]
    try:
        return [*_start_texts(fmu.file), *given]
    except (InputError, OSError):  # It has changed since it was loaded, as its run will say.
        return given


@functools.lru_cache(maxsize=128)
def _start_texts(fmu: Asset) -> list[str]:
    return [str(one.start) for one in read_outline(unpack(fmu.path)).variables.values()]


def _read(file: str, layout: Layout) -> tuple[Layout, Memory]:
    """As much of a run's file as it can have filled; nothing if it died before making one."""
    buffer = np.zeros(layout.size_with(0), np.uint8).data
    with contextlib.suppress(FileNotFoundError), open_shared(file) as opened:
        opened.readinto(buffer)
        rows = layout.memory(buffer).header[ROWS] + LONGEST_BURST
        buffer = np.zeros(min(layout.size, layout.size_with(rows)), np.uint8).data  # huge pages
        opened.seek(0)
        opened.readinto(buffer)
    return layout, layout.memory(buffer)
