"""Runs tasks on this machine's cores."""

import os
import queue
import threading
import time
from collections.abc import Sequence
from typing import Any

from cosim.workers.lease import Lease
from cosim.workers.queue import TaskQueue
from cosim.workers.task import HEARTBEAT, Arrivals, T

CHUNK_SECONDS = 0.2


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(tasks: Sequence[T], workers: int | None) -> Arrivals[T]:
    """Run tasks in workers, each with a thread that feeds it. Closing this ends them."""
    waiting = TaskQueue(tasks, CHUNK_SECONDS)
    leases = [Lease() for _ in range(min(workers or core_count(), len(tasks)))]
    arrived: queue.SimpleQueue[tuple[T, Any] | BaseException] = queue.SimpleQueue()

    def feed(lease: Lease) -> None:
        try:
            with lease:
                while upcoming := waiting.peek():
                    # A few short tasks are over sooner than a new worker is ready for one of them.
                    if lease.is_ready(upcoming, 0.002) and (chunk := waiting.take(len(leases))):
                        began = time.monotonic()
                        for arrival in zip(chunk, lease.run(chunk), strict=True):
                            arrived.put(arrival)
                        waiting.took(chunk, time.monotonic() - began)
        except BaseException as error:
            arrived.put(error)

    threads = [threading.Thread(target=feed, args=(one,), daemon=True) for one in leases]
    left = len(tasks)
    try:
        for thread in threads:
            thread.start()
        while left:
            if len(waiting) > 100:
                time.sleep(0.02)  # waking for each of many short tasks would slow them down
            found = _drained(arrived)
            left -= len(found)
            yield found
    finally:
        if left:
            for lease in leases:
                lease.stop()
        for thread in threads:
            if thread.is_alive():
                thread.join()


def _drained(arrived: queue.SimpleQueue[tuple[T, Any] | BaseException]) -> list[tuple[T, Any]]:
    found: list[tuple[T, Any]] = []
    while True:
        try:
            item = arrived.get(block=not found, timeout=HEARTBEAT)
        except queue.Empty:
            return found
        if isinstance(item, BaseException):
            raise item
        found.append(item)
