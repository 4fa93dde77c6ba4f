"""The worker process. Requests arrive on its stdin, and it answers on its stdout."""

import contextlib
import gc
import mmap
import os
import pickle
import shutil
import sys
import traceback
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from cosim.errors import SimulationError
from cosim.files import cache_folder, naming
from cosim.preloading import preload
from cosim.shortage import require_space, shortage
from cosim.workers.channel import (
    LOG,
    READY,
    STATUS,
    WAITING,
    WORK,
    encoded,
    open_shared,
    read_log,
    receive,
    remove,
)
from cosim.workers.code import PrivateImports, by_name, dependencies
from cosim.workers.task import Report, Task

if sys.platform == "win32":
    from cosim.workers import windows

    _redirect = windows.redirect
else:
    _redirect = os.dup2

LARGE_MEMORY = 2**22
PRELOADED = (
    "cosim.execution.task",
    "cosim.fmi.instance",
    "cosim.fmi.versions",
    "cosim.scenario.reading.declaration",
    "numpy.ma",
    "numpy.random",
)
"""What requests are likely to need. It is loaded while the parent is still busy with its own."""

_server: "Server | None" = None


def shared_memory(size: int) -> mmap.mmap:
    """Zeroed memory. In a worker, the parent watches its start for progress, and inherits it."""
    return _server.memory(size) if _server else mmap.mmap(-1, size)


@contextlib.contextmanager
def waiting() -> Iterator[None]:
    """A pause on purpose, which counts neither as a hang nor towards a timeout."""
    flag = _server.waiting if _server else bytearray(1)
    flag[0] = 1
    try:
        yield
    finally:
        flag[0] = 0


def announce(text: str) -> None:
    """Tell the user why the present task takes long."""
    if _server:
        _server.status.write_text(text, "utf-8")
    else:
        print(text, file=sys.stderr)


def end_if_crashed(error: BaseException) -> None:
    """End a worker whose crash Windows has turned into this exception."""
    if sys.platform == "win32" and _server:
        windows.end_if_crashed(error)


def serve(folder: str) -> None:
    """Serve until the parent hangs up."""
    global _server
    if sys.platform == "win32":
        windows.prepare_for_the_end()
    _server = server = Server(Path(folder))
    preload(PRELOADED)
    sys.breakpointhook = _no_debugger
    dependencies.watch(
        str(Path(folder).parent), str(Path(folder).resolve().parent), str(cache_folder())
    )
    server.send(READY)
    while request := receive(server.requests):
        try:
            name, *arguments = pickle.loads(request)
            answer = encoded(getattr(server, name)(*arguments))
        except Exception as error:
            end_if_crashed(error)
            answer = _encoded_error(error)
        server.send(answer)
    os._exit(0)


class Server:
    """Its public methods are the requests. What one returns or raises is the answer."""

    def __init__(self, folder: Path) -> None:
        self.requests, self._answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        _redirect(os.open(os.devnull, os.O_RDONLY), 0)
        with (folder / LOG).open("ab") as log:
            _redirect(log.fileno(), 1)
        _redirect(1, 2)
        self.waiting = _mapped(str(folder / WAITING), 1)
        self._folder, self._work = folder, str(folder / WORK)
        self._file, self.status = "", folder / STATUS
        self._memory: mmap.mmap | None = None
        self._blank = False
        self._held: Any = None
        self._holding = contextlib.ExitStack()
        self._first_peak = 0

    def is_outdated(self) -> bool:
        """Whether code or data that this worker has loaded was edited since."""
        return by_name.is_outdated()

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        """What a function gives."""
        with self._afresh():
            return function(*arguments)

    def hold(self, memory: str, factory: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        """Make an object, and keep it until `release`."""
        self._file = memory
        self._holding.enter_context(self._afresh())
        self._held = factory(*arguments)

    def method(self, name: str, arguments: tuple[Any, ...]) -> Any:
        """What a method of that object gives."""
        return getattr(self._held, name)(*arguments)

    def release(self) -> int:
        """Close that object, if it can be closed. Gives `Report.growth`."""
        held, self._held = self._held, None
        with self._holding:
            if hasattr(held, "close"):
                held.close()
        del held
        self._drop_memory()
        return self._growth()

    def run(self, tasks: Sequence[Task], memories: Sequence[str]) -> None:
        """Send a report of each task, up to the first failure. The parent removes the files.

        Tasks that keep no output may share a file, since it is blank again before each report.
        """
        for task, self._file in zip(tasks, memories, strict=True):
            with self._afresh() as read:
                value, failure = task.run()
            remove(str(self.status))
            log, checksum = "", 0
            if failure is not None:
                require_space(self._folder)
            if failure is not None or task.keeps_output:
                log = read_log(self._folder) if os.lseek(1, 0, os.SEEK_END) else ""
                self._drop_memory()
            else:
                checksum = zlib.crc32(self._memory or b"")
                self._clear_memory()
            learned = by_name.remembered | read
            self.send(encoded(Report(value, failure, log, learned, checksum, self._growth())))
            if failure is not None:
                break
        self._drop_memory()

    def send(self, message: bytes) -> None:
        """Write to the parent."""
        self._answers.write(message)
        self._answers.flush()

    def memory(self, size: int) -> mmap.mmap:
        """The shared memory of the present task or object."""
        if not (self._blank and self._memory and len(self._memory) == size):
            remove(self._file)
            self._memory = _mapped(self._file, size)
        self._blank = False
        return self._memory

    def _clear_memory(self) -> None:
        if self._memory and len(self._memory) <= LARGE_MEMORY:
            self._memory[:], self._blank = bytes(len(self._memory)), True
        else:
            remove(self._file)
            self._drop_memory()

    def _drop_memory(self) -> None:
        size, self._memory = len(self._memory or b""), None
        if size > LARGE_MEMORY:
            gc.collect()  # views in reference cycles would keep the mapping, and its pages, alive

    @contextlib.contextmanager
    def _afresh(self) -> Iterator[dict[str, str]]:
        """An empty log and working folder, and no module that earlier work has imported."""
        if os.lseek(1, 0, os.SEEK_END):
            os.ftruncate(1, 0)
            os.lseek(1, 0, os.SEEK_SET)  # On Windows, an FMU's own C library does not append.
        if not _enter_if_empty(self._work):
            os.chdir(self._folder)
            shutil.rmtree(self._work, ignore_errors=True)
            Path(self._work).mkdir(exist_ok=True)
            os.chdir(self._work)
        with dependencies.noting() as read, PrivateImports():
            yield read

    def _growth(self) -> int:
        if sys.platform == "win32":
            peak = windows.peak_memory()
        else:
            import resource

            unit = 1 if sys.platform == "darwin" else 1024
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
        self._first_peak = self._first_peak or peak
        return peak - self._first_peak


def _encoded_error(error: Exception) -> bytes:
    """A shortage as that, and other errors as they are, if the parent can rebuild them."""
    if isinstance(error, OSError | MemoryError):
        error = shortage(error) or error
    if not isinstance(error, SimulationError):
        error.add_note("In the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
    try:
        return encoded(pickle.loads(pickle.dumps(error)))
    except Exception:  # each type refuses in its own way
        return encoded(SimulationError(f"{type(error).__name__}: {error}"))


def _no_debugger(*_: object, **__: object) -> None:
    raise SimulationError("it reached a breakpoint; to debug, use --in-process or in_process=True")


def _mapped(file: str, size: int) -> mmap.mmap:
    with naming(Path(file)), open_shared(file, "w+b") as shared:
        shared.truncate(size)
        if hasattr(os, "posix_fallocate"):  # or a full disk would be a SIGBUS in the midst of work
            os.posix_fallocate(shared.fileno(), 0, size)
        return mmap.mmap(shared.fileno(), size)


def _enter_if_empty(folder: str) -> bool:
    try:
        os.chdir(folder)
        return not os.listdir()  # noqa: PTH208 (a list, not a generator)
    except OSError:
        return False
