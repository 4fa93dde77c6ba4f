"""What OpenModelica's exports do otherwise than they declare."""

import functools
import math
import re
import zipfile
from contextlib import suppress
from ctypes import c_char_p, c_double, c_int, c_uint, c_void_p, cast
from pathlib import Path

from cosim.fmi.callbacks import write_log
from cosim.fmi.component import OK, WARNING, EventOutcome
from cosim.fmi.description import read_outline
from cosim.fmi.fmi2 import Fmi2

STEPS_FOR_DELAYS = 32
"""In a communication step. A `delay` draws straight lines between the solver's steps."""
ROOM_FOR_DELAYS = 2**13
"""The points that a `delay` can take on top of those of its first stretch."""


class OpenModelica(Fmi2):
    """Its handlers for terminate() and assert() jump to a stale stack frame, and crash.

    The runtime holds sound ones too, for its own simulations, so these take their place. A build
    that installs a handler of its own for terminate(), as `cosim build` does, has mended both.
    """

    _has_begun = False

    def _instantiate(self) -> int | None:
        ours = self._install("omc_terminate")
        key = self._thread_key()
        address = super()._instantiate()
        if key and key != self._thread_key():
            with suppress(AttributeError):  # Windows: the binary exports no such function
                self._functions.pthread_key_delete(key)
        if ours and c_void_p.in_dll(self._functions, "omc_terminate").value == ours:
            self.stop_requested = c_int.in_dll(self._functions, "terminationTerminate")
            self.stop_requested.value = 0
        return address

    def exit_initialisation(self) -> None:
        super().exit_initialisation()
        if self.kind == "model_exchange" and self.stop_requested is not None:
            self._install("omc_assert")

    def enter_mode(self, mode: str) -> None:
        super().enter_mode(mode)
        if self._has_begun or mode != "ContinuousTime":
            return
        self._has_begun = True
        if self.fewest_steps and not _has_mended_delays(self.folder):
            self._make_room_for_delays()

    def _make_room_for_delays(self) -> None:
        """A delay's buffer loses points if it has to grow later, so make it grow now.

        It takes a point for each step that is completed, and drops them when the time goes back.
        """
        clock, flag, gap = c_double(), self.FLAG(), max(2e-10, 4 * math.ulp(self.start_time))
        set_time, complete = self.bind("SetTime", clock), self.step_completer(flag, flag)
        for count in (*range(ROOM_FOR_DELAYS + 1), 0):
            clock.value = self.start_time + count * gap
            self.check(set_time() or complete(), "CompletedIntegratorStep")

    def _thread_key(self) -> int:
        """A stock runtime takes a new one for each instance, and crashes when none is left."""
        with suppress(ValueError):  # hidden symbols
            return c_uint.in_dll(self._functions, "mmc_thread_data_key").value
        return 0

    def _install(self, hook: str) -> int | None:
        """Point a hook to the handler for simulations, and give its address."""
        with suppress(ValueError, AttributeError):  # an old runtime, or hidden symbols
            c_int.in_dll(self._functions, "terminationTerminate")
            handler = cast(self._functions[f"{hook}_simulation"], c_void_p).value
            c_void_p.in_dll(self._functions, hook).value = handler
            return handler
        return None

    @functools.cached_property
    def fewest_steps(self) -> int:
        return STEPS_FOR_DELAYS if _may_have_delays(self.folder) else 0

    @property
    def completes_rows(self) -> bool:
        """Without events, a delay or terminate(), that would only repeat the work of a get."""
        return bool(self.description.indicators or self.fewest_steps or _may_stop(self.folder))

    def requested_stop(self, status: int) -> float | None:
        if self.stop_requested and status <= WARNING:
            self._log_stop()
            return math.nan
        return super().requested_stop(status)

    def update_discrete_states(self) -> EventOutcome:
        outcome = super().update_discrete_states()
        if not self.stop_requested:
            return outcome
        self._log_stop()
        return outcome._replace(stop=True)

    def _log_stop(self) -> None:
        write_log(self._name, OK, c_char_p.in_dll(self._functions, "TermMsg").value)


def crashes_at_terminate(fmu: Path) -> bool:
    """Whether it calls terminate(), and `cosim build` hid the handler without mending it."""
    with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(fmu) as archive:
        if not re.search(rb"terminate\(\)|stock", archive.read("documentation/runtime-edits.txt")):
            model = (x for x in archive.namelist() if re.fullmatch(r"sources/[^/]+\.c", x))
            return any(b"omc_terminate(" in archive.read(source) for source in model)
    return False


def _has_mended_delays(folder: Path) -> bool:
    edits = folder / "documentation" / "runtime-edits.txt"
    return edits.is_file() and b"ringbuffer.c" in edits.read_bytes()


@functools.lru_cache(maxsize=128)
def _may_have_delays(folder: Path) -> bool:
    """Only the sources tell. Without them, any event indicator may be that of a `delay`."""
    description = read_outline(folder)
    for implementation in description.implementations.values():
        with suppress(OSError):
            source = (folder / "sources" / f"{implementation.identifier}.c").read_bytes()
            return bool(re.search(rb"n(DelayExpressions|SpatialDistributions) = [1-9]", source))
    return bool(description.indicators)


@functools.lru_cache(maxsize=128)
def _may_stop(folder: Path) -> bool:
    sources = [*folder.glob("sources/*.c")]
    return not sources or any(b"omc_terminate" in source.read_bytes() for source in sources)
