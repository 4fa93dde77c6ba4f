"""Starts cosim's helper processes, and puts their end into words, alike on every system."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

_WINDOWS_CRASHES = {
    0xC0000005: "an access violation",
    0xC000001D: "an illegal instruction",
    0xC0000094: "a division by zero",
    0xC00000FD: "a stack overflow",
    0xC0000374: "a damaged heap",
    0xC0000409: "abort() or a failed check",
    0xE06D7363: "a C++ exception",
}


def start_python(
    arguments: Sequence[str | Path],
    env: Mapping[str, str] | None = None,
    *,
    gives_way: bool = False,
    **options: Any,
) -> "subprocess.Popen[bytes]":
    """This Python, in a process that Ctrl-C does not reach, so that its parent can clean up.

    One that `gives_way` gets less of a core that it has to share with this one, except on Windows.
    """
    python = sys.executable
    if sys.platform == "win32":
        # In a virtual environment, python.exe only starts the real one, whose end is what counts.
        env = {**(env or os.environ), "__PYVENV_LAUNCHER__": python}
        python = getattr(sys, "_base_executable", python)
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    elif gives_way:  # No `setsid`, since Linux may weigh priorities only within one such group.
        process = subprocess.Popen([python, *arguments], env=env, process_group=0, **options)
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + 5)
        return process
    return subprocess.Popen([python, *arguments], env=env, start_new_session=True, **options)


def death(status: int) -> str:
    """How a process ended that had this exit status."""
    if status >= 0xC0000000:
        return f"it crashed with {_WINDOWS_CRASHES.get(status, 'an exception')} (0x{status:X})"
    if status >= 0:
        return f"it ended the process with exit({status})"
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    if name == "SIGKILL":
        return "it was killed (SIGKILL), as happens when the machine runs out of memory"
    return f"it crashed with {name} ({signal.strsignal(-status)})"
