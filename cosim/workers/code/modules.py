"""Code that Python imports in the usual way, and whether it has changed since."""

import functools
import hashlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from cosim import __version__
from cosim.errors import suggestion
from cosim.files import content_hash
from cosim.workers.code.states import CONTENT, UNKNOWN, state_of

imported: dict[str, str] = {}
"""The state of all that this process holds of a user's, beyond the code that jobs name."""
_PYTHON = f"{Path(os.__file__).parent}{os.sep}"
_COSIM = f"{Path(__file__).parents[2]}{os.sep}"
_named: dict[str, dict[str, str]] = {}
"""The same for each package that jobs name."""
_confirmed: set[str] = set()


def combined(parts: Iterable[str]) -> str:
    """One hash for several."""
    return hashlib.sha256("".join(parts).encode()).hexdigest()


def member(module: ModuleType, name: str, where: object) -> Any:
    """What `module` holds under a dotted name."""
    try:
        return functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        public = [known for known in vars(module) if not known.startswith("_")]
        raise ValueError(f"{where} has no {name!r}; {suggestion(name, public)}") from None


@dataclass(frozen=True)
class Installed:
    """Something in a module that can be imported."""

    module: str
    name: str
    hash: str

    @property
    def package(self) -> str:
        """What the hash covers."""
        return self.module.partition(".")[0]

    def load(self) -> Any:
        """Import it."""
        if self.package not in _named and self.package != "cosim":
            _named[self.package] = _hashes(self.package)
        return member(importlib.import_module(self.module), self.name, self.module)

    def is_current(self) -> bool:
        """Whether this process found the package as it was when the hash was taken."""
        if self.hash not in _confirmed:
            _confirmed.add(installed(self.module, self.name).hash)
        if self.hash not in _confirmed:
            imported[self.package] = UNKNOWN
        return self.hash in _confirmed


def installed(module: str, name: str) -> Installed:
    """The member `name` of a module, identified by the sources of its whole package."""
    package = module.partition(".")[0]
    if package == "cosim":
        return Installed(module, name, __version__)
    if not (package.isidentifier() and importlib.util.find_spec(package)):
        raise ValueError(f"no module {package!r}; install it, or name a file as in file.py:{name}")
    return Installed(module, name, combined(_hashes(package).values()))


@functools.cache
def own_version() -> str:
    """cosim's version, with a hash of its code that tells two checkouts apart."""
    return f"{__version__}+{combined(_hashes('cosim').values())[:12]}"


def _hashes(package: str) -> dict[str, str]:
    spec = importlib.util.find_spec(package)
    folders = spec and spec.submodule_search_locations
    files = sorted(file for folder in folders or () for file in _sources(folder))
    if spec and not folders and spec.has_location and spec.origin:
        files = [spec.origin]
    return {CONTENT + file: content_hash(file) for file in files}


def _sources(folder: str) -> Iterator[str]:
    for entry in os.scandir(folder) if os.access(folder, os.R_OK | os.X_OK) else ():
        if entry.is_dir(follow_symlinks=False) and entry.name != "__pycache__":
            yield from _sources(entry.path)
        elif entry.name.endswith(".py") and not entry.name.startswith("."):
            yield entry.path


def users_file(name: str) -> str | None:
    """The file of a loaded module, unless it belongs to Python, a library or cosim."""
    package = name.partition(".")[0]
    if package in sys.stdlib_module_names or package in ("cosim", "cosim_controllers"):
        return None
    module = sys.modules.get(name)
    file = vars(module).get("__file__") if type(module) is ModuleType else None
    if not isinstance(file, str) or f"-packages{os.sep}" in file:
        return None
    return file


def is_of_a_library(file: str) -> bool:
    """Whether a file belongs to Python, cosim, or an installed package that no job names."""
    _, installed, inside = file.rpartition(f"-packages{os.sep}")
    if installed:
        return inside.partition(os.sep)[0] not in _named
    return file.startswith((_PYTHON, _COSIM))


def note_import(name: str, since: float) -> str | None:
    """Add a module that was imported after the time `since` to `imported`, and give its file."""
    file = users_file(name)
    if file and name.partition(".")[0] not in _named:
        with suppress(OSError):
            edited_meanwhile = Path(file).stat().st_ctime > since
            imported[CONTENT + file] = UNKNOWN if edited_meanwhile else content_hash(file)
    return file


def has_changed(key: str, state: str) -> bool:
    """Whether what a key of `state_of` stands for is no longer in this state."""
    return state == UNKNOWN or state_of(key) != state


def is_outdated() -> bool:
    """Whether this process holds code or data that has been edited since it was read."""
    known = (entry for files in (imported, *_named.values()) for entry in files.items())
    return any(has_changed(key, state) for key, state in known)


class CurrentSources:
    """A finder for `sys.meta_path`, which passes over a user's .pyc that is older than its source.

    Python's own test misses an edit within a second that keeps the size.
    """

    def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
        """What the finders after this one find."""
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        found = (one.find_spec(name, *where) for one in later if hasattr(one, "find_spec"))
        spec = next(filter(None, found), None)
        if spec and type(spec.loader) is SourceFileLoader and spec.origin and spec.cached:
            with suppress(OSError):
                users = not is_of_a_library(spec.origin)
                if users and Path(spec.cached).stat().st_mtime <= Path(spec.origin).stat().st_ctime:
                    spec.loader = _FromSource(name, spec.origin)
        return spec


class _FromSource(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)
