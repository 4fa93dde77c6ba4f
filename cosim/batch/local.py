"""Runs jobs on this machine's cores."""

import os
import queue
import threading
from collections.abc import Iterator, Sequence

from cosim.isolation.runner import Runner
from cosim.plan import Job
from cosim.result import Run


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(jobs: Sequence[Job], workers: int, keep_traces: bool) -> Iterator[tuple[int, Run]]:
    """Each job's position and run, as they finish."""
    if min(workers, len(jobs)) <= 1:
        with Runner() as runner:
            yield from ((n, runner.run(job, keep_traces)) for n, job in enumerate(jobs))
        return
    pending = iter(range(len(jobs)))
    finished: queue.SimpleQueue[tuple[int, Run] | BaseException] = queue.SimpleQueue()

    def serve(runner: Runner) -> None:
        try:
            with runner:
                # A few short runs are over sooner than a new worker is ready for one of them.
                runner.wait_until_ready(jobs[0])
                for position in pending:
                    finished.put((position, runner.run(jobs[position], keep_traces)))
        except BaseException as error:
            finished.put(error)

    runners = [Runner() for _ in range(min(workers, len(jobs)))]
    for runner in runners:
        threading.Thread(target=serve, args=(runner,), daemon=True).start()
    try:
        for _ in jobs:
            if isinstance(item := finished.get(), BaseException):
                raise item
            yield item
    except BaseException:
        for runner in runners:
            runner.abort()
        raise
