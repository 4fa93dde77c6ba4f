"""Code that a worker imports in the usual way, and whether it has changed since."""

import functools
import importlib
import importlib.util
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from cosim import __version__
from cosim.errors import suggestion
from cosim.files import changed_at, content_hash
from cosim.workers.code.states import CONTENT, PACKAGE, UNKNOWN, combined, has_changed, sources_of

remembered: dict[str, str] = {}
"""The state of all that this process holds of a user's, beyond the packages in `_loaded`."""
in_use: set[str] = set()
"""The packages that the code of the present run imports."""
_loaded: dict[str, dict[str, str]] = {}
"""The state of each package's sources when it was first loaded by name."""
_OURS = ("cosim", "cosim_controllers")
_PYTHON = f"{Path(os.__file__).parent}{os.sep}"
_COSIM = f"{Path(__file__).parents[2]}{os.sep}"


@dataclass(frozen=True)
class ByName:
    """Something in a module that can be imported."""

    module: str
    name: str
    hash: str

    @property
    def package(self) -> str:
        """What the hash covers."""
        return self.module.partition(".")[0]

    @property
    def imports(self) -> frozenset[str]:
        """The packages that a worker has to import for it."""
        return frozenset([self.package])

    def load(self) -> Any:
        """Import it."""
        in_use.add(self.package)
        if not self.is_current():
            remembered[self.package] = UNKNOWN
        if self.package not in _OURS:
            remembered[PACKAGE + self.package] = combined(_loaded[self.package].values())
        return member(importlib.import_module(self.module), self.name, self.module)

    def is_current(self) -> bool:
        """Whether `load` gives the code that was hashed. An edited package is imported anew."""
        if self.package == "cosim":
            return True
        before = _loaded.get(self.package)
        if before is None or combined(before.values()) != self.hash:
            _loaded[self.package] = now = sources_of(self.package)
            if before and before != now:
                for name in [x for x in sys.modules if x.partition(".")[0] == self.package]:
                    del sys.modules[name]
            return combined(now.values()) == self.hash
        return True


def installed(module: str, name: str) -> ByName:
    """The member `name` of a module, identified by the sources of its whole package."""
    package = module.partition(".")[0]
    if package == "cosim":
        return ByName(module, name, __version__)
    sources = sources_of(package) if package.isidentifier() else {}
    if not (sources or (package.isidentifier() and importlib.util.find_spec(package))):
        raise ValueError(f"no module {package!r}; install it, or name a file as in file.py:{name}")
    return ByName(module, name, combined(sources.values()))


def member(module: ModuleType, name: str, where: object) -> Any:
    """What `module` holds under a dotted name."""
    try:
        return functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        public = [known for known in vars(module) if not known.startswith("_")]
        raise ValueError(f"{where} has no {name!r}; {suggestion(name, public)}") from None


@functools.cache
def own_version() -> str:
    """cosim's version, with a hash of its code that tells two checkouts apart."""
    return f"{__version__}+{combined(sources_of('cosim').values())[:12]}"


def is_outdated() -> bool:
    """Whether this process holds code or data that has been edited since it was read."""
    known = (entry for states in (remembered, *_loaded.values()) for entry in states.items())
    return any(has_changed(key, state) for key, state in known)


def stays_in_use() -> bool:
    """Whether a package of the user's is `in_use` that the next run will find loaded."""
    return any(PACKAGE + name in remembered or users_file(name) for name in in_use)


def users_file(name: str) -> str | None:
    """The file of a loaded module, unless it belongs to Python, a library or cosim."""
    package = name.partition(".")[0]
    if package in sys.stdlib_module_names or package in _OURS:
        return None
    module = sys.modules.get(name)
    file = vars(module).get("__file__") if type(module) is ModuleType else None
    return file if isinstance(file, str) and f"-packages{os.sep}" not in file else None


def is_of_a_library(file: str) -> bool:
    """Whether a file belongs to Python, cosim, or an installed package that nothing names."""
    _, installed, inside = file.rpartition(f"-packages{os.sep}")
    if installed:
        return inside.partition(os.sep)[0] not in _loaded
    return file.startswith((_PYTHON, _COSIM))


def note_import(name: str, file: str, since: float) -> None:
    """Remember a user's module that was imported after the time `since`."""
    if name.partition(".")[0] not in _loaded and Path(file).exists():
        edited_meanwhile = changed_at(file) > since
        remembered[CONTENT + file] = UNKNOWN if edited_meanwhile else content_hash(file)
