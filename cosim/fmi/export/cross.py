"""Compiles C for other platforms, with the compiler and C libraries of the package `ziglang`."""

import os
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cosim.errors import InputError
from cosim.fmi.platforms import package_folder
from cosim.shortage import raise_if_reported

LAST_LINES = 30
NOTICES = "documentation/licenses/compiler.txt"
# ARM would fuse a product and a sum into one operation, and so round otherwise than x86-64 does.
C_FLAGS = (
    *("-ffp-contract=off", "-fno-math-errno", "-fno-sanitize=undefined", "-fvisibility=hidden"),
    *("-ffunction-sections", "-fdata-sections", "-fPIC", "-g0", "-w", "-DNDEBUG"),
)


@dataclass(frozen=True)
class Platform:
    """A system and a processor that an FMU can hold a binary for."""

    target: str
    """As zig calls it, with the oldest version of the system or its C library that will do."""
    folder: str
    """In FMI 2, whose own names mean x86-64. The others get those of FMI 3."""
    suffix: str

    def member(self, identifier: str) -> str:
        """Where its binary lies in an FMU."""
        return f"binaries/{self.folder}/{identifier}{self.suffix}"


PLATFORMS = {
    "x86_64-linux": Platform("x86_64-linux-gnu.2.17", "linux64", ".so"),
    "aarch64-linux": Platform("aarch64-linux-gnu.2.17", "aarch64-linux", ".so"),
    "x86_64-windows": Platform("x86_64-windows-gnu", "win64", ".dll"),
    "x86_64-darwin": Platform("x86_64-macos.11.0", "darwin64", ".dylib"),
    "aarch64-darwin": Platform("aarch64-macos.11.0", "aarch64-darwin", ".dylib"),
}


def chosen(names: Iterable[str]) -> tuple[str, ...]:
    """The platforms that `--platform` names. Refuses now what could not be compiled later."""
    wanted = set(names)
    if unknown := wanted - {"all", *PLATFORMS}:
        raise InputError(f"--platform: no {min(unknown)!r}; use all, {', '.join(PLATFORMS)}")
    if wanted:
        compiler()
    return tuple(name for name in PLATFORMS if wanted & {name, "all"})


def compiler() -> Path:
    """The program zig."""
    try:
        return package_folder("ziglang") / "zig"
    except ModuleNotFoundError:
        raise InputError(
            "--platform: this needs a cross-compiler; run `pip install ziglang`"
        ) from None


def notices() -> bytes:
    """Those of the code that the compiler links into each binary."""
    return Path(__file__).with_name("compiler-notices.txt").read_text("utf-8").encode()


def compile_c(platform: Platform, arguments: Sequence[Path | str], folder: Path) -> None:
    """Run the compiler in a folder. Relative paths keep this machine's out of the binary."""
    done = subprocess.run(
        [compiler(), "cc", "-target", platform.target, "-mcpu=baseline", *C_FLAGS, *arguments],
        cwd=folder,
        env=os.environ | {"ZIG_LOCAL_CACHE_DIR": str(folder / ".zig")},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise_if_reported(done.stdout, folder)
        last = "\n".join(done.stdout.splitlines()[-LAST_LINES:])
        raise InputError(
            f"--platform: the sources do not compile for {platform.target}; leave that platform "
            f"out, and cosim compiles them there at the first run\n{last}"
        )


def linked(platform: Platform, name: str, arguments: Sequence[Path | str], folder: Path) -> bytes:
    """A shared library, without the code that nothing calls, from sources or object files."""
    file = name + platform.suffix
    unused = "-Wl,-dead_strip" if platform.suffix == ".dylib" else "-Wl,--gc-sections"
    compile_c(platform, ["-shared", "-O2", "-s", unused, "-o", file, *arguments], folder)
    return (folder / file).read_bytes()
