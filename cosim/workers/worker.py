"""The worker process. It runs the generators that arrive on stdin, and answers on stdout."""

import gc
import importlib
import mmap
import os
import pickle
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from cosim.errors import InputError, SimulationError
from cosim.files import cache_folder, naming
from cosim.plan import Job
from cosim.shortage import require_space, shortage
from cosim.simulation.layout import Layout
from cosim.workers.code import modules, opened
from cosim.workers.code.scripts import private_imports
from cosim.workers.job import Outcome, execute
from cosim.workers.process import LOG, READY, WORK, receive, send, take_log

LARGE_TRACE = 2**22
NEEDED_LATER = (
    "cosim.fmi.instance",
    "cosim.fmi.versions",
    "cosim.scenario.reading.declaration",
    "numpy.random",
)
"""Modules to load while the parent is still busy with its own."""

_folder = Path()
_work = ""
_first_peak = 0


def serve(folder: str) -> None:
    """Serve until the parent hangs up."""
    global _folder, _work
    _folder, _work = Path(folder), str(Path(folder, WORK))
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(_folder / LOG, os.O_WRONLY | os.O_APPEND), 1)
    os.dup2(1, 2)
    for module in NEEDED_LATER:
        importlib.import_module(module)
    sys.breakpointhook = _no_debugger
    sys.meta_path.insert(0, modules.CurrentSources())
    opened.watch(str(_folder.parent), str(_folder.resolve().parent), str(cache_folder()))
    gc.freeze()
    answers.write(READY)
    answers.flush()
    while request := receive(requests):
        function, arguments = pickle.loads(request)
        try:
            for answer in function(*arguments):
                send(answers, answer)
        except (OSError, MemoryError) as error:
            if (found := shortage(error)) is None:
                raise
            send(answers, found)
    os._exit(0)


def _no_debugger(*_: object, **__: object) -> None:
    raise SimulationError("it reached a breakpoint; to debug, use --in-process or in_process=True")


def call(function: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    """What a function gives, or its refusal. After any other failure, the log says more."""
    _enter_empty_folder()
    try:
        with opened.noting(), private_imports():
            answer = function(*arguments)
    except SimulationError as error:
        require_space(_folder)
        yield SimulationError(str(error))
        return
    except (ValueError, InputError) as error:
        answer = ValueError(str(error))
    _printed()
    yield answer


def is_outdated() -> Iterator[bool]:
    """Whether code that this worker has imported was edited since."""
    yield modules.is_outdated()


def run_jobs(jobs: Sequence[Job], files: Sequence[str], keep_traces: bool) -> Iterator[Outcome]:
    """Run jobs up to the first failure, each into its file, which the parent watches and removes.

    Without traces, all may share one file, since it is blank again before each answer.
    """
    buffer: mmap.mmap | None = None
    for job, file in zip(jobs, files, strict=True):
        _enter_empty_folder()
        layout = Layout(job)
        if buffer is None or len(buffer) != layout.size or keep_traces:
            buffer = _mapped(file, layout.size)
        outcome = execute(layout, layout.memory(buffer), keep_traces)
        if outcome.cause is not None:
            require_space(_folder)
        outcome.growth = _growth()
        log = _printed()
        if outcome.cause is not None or keep_traces:
            outcome.log = log
        elif layout.size > LARGE_TRACE:
            Path(file).unlink()
        else:
            buffer[:] = bytes(layout.size)
        if layout.size > LARGE_TRACE:
            buffer = None
            gc.collect()  # views in reference cycles would keep the mapping, and its pages, alive
        yield outcome
        if outcome.cause is not None:
            return


def _mapped(file: str, size: int) -> mmap.mmap:
    with naming(Path(file)), Path(file).open("a+b") as trace:
        if trace.tell() < size:
            trace.truncate(size)
            if hasattr(os, "posix_fallocate"):  # or a full disk would be a SIGBUS in some block
                os.posix_fallocate(trace.fileno(), 0, size)
        return mmap.mmap(trace.fileno(), size)


def _growth() -> int:
    global _first_peak
    if sys.platform == "win32":
        return 0
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    _first_peak = _first_peak or peak
    return (peak - _first_peak) * (1 if sys.platform == "darwin" else 1024)


def _printed() -> str:
    return take_log(_folder) if os.lseek(1, 0, os.SEEK_END) else ""


def _enter_empty_folder() -> None:
    try:
        os.chdir(_work)
        if not os.listdir():  # noqa: PTH208 (a list, not a generator)
            return
    except OSError:
        pass
    os.chdir(_folder)
    shutil.rmtree(_work, ignore_errors=True)
    Path(_work).mkdir(exist_ok=True)
    os.chdir(_work)
