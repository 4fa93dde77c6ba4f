"""Lends this process to a run, with the surroundings that a worker would give it."""

import contextlib
import os
import random
import tempfile
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from cosim.plan import Job, PythonLaw
from cosim.workers.code import PrivateImports
from cosim.workers.pool import on_top_of

Given = TypeVar("Given")

_one_at_a_time = threading.RLock()


class RunSurroundings:
    """A run's working folder, environment and global random generators."""

    def __init__(self, job: Job) -> None:
        self._environment = job.environment
        self._folder = tempfile.TemporaryDirectory(prefix="cosim-", ignore_cleanup_errors=True)
        self._imports = PrivateImports()
        self._generators: tuple[Any, Any] | None = None

    def call(self, function: Callable[..., Given], *arguments: Any, last: bool = False) -> Given:
        """What a function gives in them. Afterwards, the process has its own again.

        After the `last` call, the run's generators are not kept.
        """
        with _one_at_a_time, contextlib.chdir(self._folder.name), self._imports:
            before = {name: os.environ.get(name) for name in self._environment}
            if before:
                os.environ.update(on_top_of(os.environ, self._environment))
            own = generators()
            try:
                if self._generators:
                    set_generators(self._generators)
                return function(*arguments)
            finally:
                self._generators = None if last else generators()
                set_generators(own)
                for name, value in before.items():
                    if value is None:
                        del os.environ[name]
                    else:
                        os.environ[name] = value

    def call_in_folder(self, function: Callable[..., Given], *arguments: Any) -> Given:
        """A much quicker `call`, for work in which none of a user's Python takes part."""
        with _one_at_a_time, contextlib.chdir(self._folder.name):
            return function(*arguments)

    def close(self) -> None:
        """Remove the folder."""
        self._folder.cleanup()


def has_own_code(job: Job) -> bool:
    """Whether a controller in Python takes part, which may draw random numbers or import code."""
    return any(isinstance(one.law, PythonLaw) and not one.protects for one in job.controls)


def generators() -> tuple[Any, Any]:
    """The states of Python's and NumPy's global random generators."""
    return random.getstate(), np.random.get_state()  # noqa: NPY002


def set_generators(states: tuple[Any, Any]) -> None:
    """Put back what `generators` gave."""
    random.setstate(states[0])
    np.random.set_state(states[1])  # noqa: NPY002
