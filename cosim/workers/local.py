"""Runs jobs on this machine's cores."""

import os
import queue
import threading
import time
from collections.abc import Generator, Sequence

from cosim.workers.job import Finished
from cosim.workers.queue import Backlog, Task
from cosim.workers.runner import Runner

CHUNK_SECONDS = 0.2
HEARTBEAT = 0.25

Arrivals = Generator[list[tuple[Task, Finished]], None, None]
"""The runs that have finished since the last item. An item comes at least every `HEARTBEAT`."""


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(tasks: Sequence[Task], workers: int | None) -> Arrivals:
    """Run tasks in workers, each with a thread that feeds it. Closing this ends them."""
    backlog = Backlog(tasks, CHUNK_SECONDS)
    runners = [Runner() for _ in range(min(workers or core_count(), len(tasks)))]
    arrived: queue.SimpleQueue[tuple[Task, Finished] | BaseException] = queue.SimpleQueue()

    def feed(runner: Runner) -> None:
        try:
            with runner:
                while upcoming := backlog.peek():
                    # A few short runs are over sooner than a new worker is ready for one of them.
                    if runner.is_ready(upcoming.job, 0.002) and (
                        chunk := backlog.take(len(runners))
                    ):
                        began = time.monotonic()
                        runs = runner.run([task.job for task in chunk], chunk[0].keep_trace)
                        for arrival in zip(chunk, runs, strict=True):
                            arrived.put(arrival)
                        backlog.took(chunk, time.monotonic() - began)
        except BaseException as error:
            arrived.put(error)

    threads = [threading.Thread(target=feed, args=(one,), daemon=True) for one in runners]
    left = len(tasks)
    try:
        for thread in threads:
            thread.start()
        while left:
            if len(backlog) > 100:
                time.sleep(0.02)  # waking for each of many short runs would slow them down
            found = _drained(arrived)
            left -= len(found)
            yield found
    finally:
        if left:
            for runner in runners:
                runner.stop()
        for thread in threads:
            if thread.is_alive():
                thread.join()


def _drained(
    arrived: queue.SimpleQueue[tuple[Task, Finished] | BaseException],
) -> list[tuple[Task, Finished]]:
    found: list[tuple[Task, Finished]] = []
    while True:
        try:
            item = arrived.get(block=not found, timeout=HEARTBEAT)
        except queue.Empty:
            return found
        if isinstance(item, BaseException):
            raise item
        found.append(item)
