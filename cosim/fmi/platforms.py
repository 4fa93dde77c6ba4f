"""This machine, in FMI's words, and whether a binary is made for it."""

import importlib.util
import platform
import sys
from pathlib import Path

SYSTEM, SUFFIX = {"win32": ("windows", ".dll"), "darwin": ("darwin", ".dylib")}.get(
    sys.platform, ("linux", ".so")
)
_MACHINE = platform.machine().lower()
PROCESSOR = {"amd64": "x86_64", "arm64": "aarch64"}.get(_MACHINE, _MACHINE)
PLATFORM = f"{PROCESSOR}-{SYSTEM}"
FOLDERS = (PLATFORM, f"{SYSTEM.removesuffix('dows')}64")
"""FMI 3's name for this platform, and the older one, which does not tell processors apart."""

ELF_MACHINES = {b"\x3e\x00": "x86_64", b"\xb7\x00": "aarch64", b"\x03\x00": "x86"}
MACH_O_MACHINES = {b"\x07\x00\x00\x01": "x86_64", b"\x0c\x00\x00\x01": "aarch64"}


def processor_of(binary: Path) -> str | None:
    """The one processor that a binary is made for, where its header tells."""
    with binary.open("rb") as file:
        header = file.read(20)
    if header.startswith(b"\x7fELF"):
        return ELF_MACHINES.get(header[18:20])
    return MACH_O_MACHINES.get(header[4:8]) if header.startswith(b"\xcf\xfa\xed\xfe") else None


def package_folder(name: str) -> Path:
    """Where a package keeps its files, found without the cost of importing it."""
    spec = importlib.util.find_spec(name)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(name)
    return Path(spec.origin).parent
