"""The functions that FMUs call back. They live as long as the process, and serve every instance."""

import functools
import os
import platform
import re
import sys
from contextlib import suppress
from ctypes import (
    CDLL,
    CFUNCTYPE,
    c_char_p,
    c_double,
    c_int,
    c_size_t,
    c_void_p,
    cast,
    create_string_buffer,
)
from pathlib import Path
from typing import Any

from cosim.fmi.description import read_description

STATUS_NAMES = dict(enumerate(["OK", "Warning", "Discard", "Error", "Fatal", "Pending"]))
LONGEST_MESSAGE = 8192

_libc = CDLL("msvcrt" if sys.platform == "win32" else None)
_snprintf = _libc["_snprintf" if sys.platform == "win32" else "snprintf"]
_snprintf.argtypes = [c_char_p, c_size_t, c_char_p]

# The logger of FMI 1 and 2 is variadic, like printf, and ctypes has no variadic callbacks. So ours
# declares every place in which further arguments can arrive, and hands them all to snprintf, where
# they arrive in the same order: machine words, and eight floating-point registers. Windows and
# Apple's ARM pass doubles as words, and the latter passes all on the stack, leaving three unused.
_APPLE_ARM = sys.platform == "darwin" and platform.machine() == "arm64"
_UNUSED = [c_void_p] * (3 if _APPLE_ARM else 0)
_DOUBLES = 0 if _APPLE_ARM or sys.platform == "win32" else 8
_FURTHER: list[Any] = [c_void_p] * 24 + [c_double] * _DOUBLES
MOST_CONVERSIONS = 8


SPEAKERS: dict[bytes, Path] = {}
"""For the name of an instance of FMI 1 or 2, the folder of its FMU."""
_REFERENCE = re.compile(rb"##|#([ribs])(\d{1,10})#")
_TYPE_LETTERS = {"Float64": b"r", "Boolean": b"b", "String": b"s"}


@functools.lru_cache(maxsize=16)
def _variable_names(folder: Path) -> dict[tuple[bytes, int], bytes]:
    variables = reversed([*read_description(folder).variables.values()])  # aliases come later
    return {(_TYPE_LETTERS.get(x.type, b"i"), x.reference): x.name.encode() for x in variables}


def _spelt_out(message: bytes, folder: Path) -> bytes:
    """With a variable's name for each reference such as #r12# (FMI 2.0, section 2.1.5)."""

    def name(match: re.Match[bytes]) -> bytes:
        return (
            _variable_names(folder).get((match[1], int(match[2])), match[0]) if match[1] else b"#"
        )

    return _REFERENCE.sub(name, message)


def write_log(name: bytes | None, status: int, message: bytes | None) -> None:
    """Put an instance's message into the run's log."""
    level = STATUS_NAMES.get(status, "") if status else ""
    with suppress(OSError):
        os.write(
            2,
            b"[%s] %s%s\n"
            % (name or b"FMU", level.encode() + b": " * bool(level), (message or b"").rstrip()),
        )


def _log_formatted(
    _environment: int, name: bytes, status: int, _category: bytes, message: bytes, *further: Any
) -> None:
    if message and 0 < message.count(b"%") <= MOST_CONVERSIONS:
        text = create_string_buffer(LONGEST_MESSAGE)
        values = zip(_FURTHER, further[len(_UNUSED) :], strict=True)
        _snprintf(text, len(text) - 1, message, *(ctype(value) for ctype, value in values))
        message = text.value
    if message and name in SPEAKERS:
        message = _spelt_out(message, SPEAKERS[name])
    write_log(name, status, message)


def _log(name: bytes, status: int, _category: bytes, message: bytes) -> None:
    write_log(name, status, message)


_VARIADIC = CFUNCTYPE(None, c_void_p, c_char_p, c_int, c_void_p, c_char_p, *_UNUSED, *_FURTHER)

LOGGER = cast(_VARIADIC(_log_formatted), c_void_p)
"""For FMI 1 and 2."""
PLAIN_LOGGER = cast(CFUNCTYPE(None, c_char_p, c_int, c_void_p, c_char_p)(_log), c_void_p)
"""For FMI 3. The instance's name serves as its environment."""
ALLOCATE = cast(_libc.calloc, c_void_p)
FREE = cast(_libc.free, c_void_p)
