"""The worker process. It calls the functions that arrive on stdin, and answers on stdout."""

import contextlib
import gc
import mmap
import os
import pickle
import queue
import random
import shutil
import signal
import sys
import threading
from pathlib import Path
from typing import BinaryIO

import numpy as np

from cosim.blocks.layout import Layout
from cosim.isolation.execution import Outcome, execute
from cosim.isolation.process import LOG, WORK, receive, send
from cosim.plan import Job

LARGE_TRACE = 2**22


def run_job(job: Job, file: str, keep_trace: bool) -> Outcome:
    """Run a job into a new file, which the parent watches and later removes."""
    random.seed(job.seed)
    np.random.seed(job.seed)  # noqa: NPY002 (for controllers that use the global generator)
    layout = Layout(job)
    with Path(file).open("w+b") as opened:
        opened.truncate(layout.size)
        buffer = mmap.mmap(opened.fileno(), layout.size)
    outcome = execute(layout, layout.memory(buffer), keep_trace)
    if layout.size > LARGE_TRACE:
        gc.collect()  # views in reference cycles would keep the mapping, and its pages, alive
    return outcome


def serve(folder: Path) -> None:
    """Serve until the parent hangs up."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(folder / LOG, os.O_WRONLY | os.O_APPEND), 1)
    os.dup2(1, 2)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox, folder), daemon=True).start()
    gc.freeze()
    while True:
        _enter_empty(folder / WORK)
        request = inbox.get()
        try:
            function, arguments = pickle.loads(request)
            answer = function(*arguments)
        except ValueError as error:
            answer = ValueError(str(error))
        send(answers, answer)


def _enter_empty(folder: Path) -> None:
    if not folder.is_dir() or os.listdir(folder):  # noqa: PTH208 (a list, not a generator)
        os.chdir(folder.parent)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)
    os.chdir(folder)


def _listen(requests: BinaryIO, inbox: queue.SimpleQueue[bytes], folder: Path) -> None:
    """A thread of its own, so that even a hung worker notices when its parent is killed."""
    while request := receive(requests):
        inbox.put(request)
    shutil.rmtree(folder, ignore_errors=True)
    with contextlib.suppress(OSError):
        folder.parent.rmdir()
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(0)
