"""Users' classes and functions, in forms that a worker can load and a hash can identify."""

import ast
import functools
import hashlib
import importlib
import importlib.util
import pickle
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from cosim import __version__
from cosim.errors import suggestion
from cosim.files import content_hash
from cosim.plan import Asset, Code

_imported: dict[str, str] = {}
"""The hash that each user's package or module had when this process imported it."""


def _combined(hashes: Iterable[str]) -> str:
    return hashlib.sha256("".join(hashes).encode()).hexdigest()


def _forget_if_changed(package: str, version: str) -> None:
    """A worker lives for many runs, and the user may edit a module between two of them."""
    if _imported.setdefault(package, version) != version:
        _imported[package] = version
        importlib.invalidate_caches()
        for name in [name for name in sys.modules if name.partition(".")[0] == package]:
            del sys.modules[name]


def _member(module: ModuleType, name: str, where: object) -> Any:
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

    def load(self) -> Any:
        """Import it."""
        _forget_if_changed(self.module.partition(".")[0], self.hash)
        return _member(importlib.import_module(self.module), self.name, self.module)


@dataclass(frozen=True)
class InFile:
    """Something in a Python file, which may import the files in its folder."""

    file: Asset
    name: str
    neighbours: tuple[Asset, ...]
    imports: tuple[str, ...]
    """The top-level names under which it imports its neighbours."""

    @property
    def hash(self) -> str:
        """Of the file and its neighbours."""
        return _combined(asset.hash for asset in (self.file, *self.neighbours))

    def load(self) -> Any:
        """Execute the file afresh, so that no run sees what another left in its globals."""
        for package in self.imports:
            _forget_if_changed(package, f"{self.file.path.parent} {self.hash}")
        module = ModuleType(f"_cosim_user_{self.file.path.stem}")
        module.__file__ = str(self.file.path)
        sys.modules[module.__name__] = module
        if (folder := str(self.file.path.parent)) not in sys.path[:1] and self.imports:
            sys.path.insert(0, folder)
        exec(_compiled(self.file), vars(module))
        return _member(module, self.name, self.file.path.name)


@functools.lru_cache(maxsize=64)
def _compiled(file: Asset) -> CodeType:
    return compile(file.path.read_bytes(), file.path, "exec")


@dataclass(frozen=True)
class ByValue:
    """Something from a script or a notebook, which no other process could import."""

    pickled: bytes = field(repr=False)
    original: Any = field(default=None, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return ByValue, (self.pickled,)

    @property
    def hash(self) -> str:
        """Of its pickled form."""
        return hashlib.sha256(self.pickled).hexdigest()

    def load(self) -> Any:
        """The object itself in the process that it came from, and a copy elsewhere."""
        return pickle.loads(self.pickled) if self.original is None else self.original


def in_file(path: Path, name: str) -> InFile:
    """The member `name` of a Python file."""
    file = Asset(path, content_hash(path))
    found = {path: file}
    pending = [file]
    while pending:
        for neighbour in _imported_files(pending.pop(), path.parent):
            if neighbour not in found:
                found[neighbour] = Asset(neighbour, content_hash(neighbour))
                pending.append(found[neighbour])
    others = sorted(found.keys() - {path})
    imports = {other.relative_to(path.parent).parts[0].removesuffix(".py") for other in others}
    return InFile(file, name, tuple(found[other] for other in others), tuple(sorted(imports)))


def _imported_files(file: Asset, folder: Path) -> Iterator[Path]:
    for package in _imported_names(file):
        if (folder / f"{package}.py").is_file():
            yield folder / f"{package}.py"
        elif (
            importlib.util.find_spec(package) is None or (folder / package / "__init__.py").exists()
        ):
            yield from (folder / package).rglob("*.py")


@functools.lru_cache(maxsize=256)
def _imported_names(file: Asset) -> frozenset[str]:
    try:
        nodes = list(ast.walk(ast.parse(file.path.read_bytes())))
    except SyntaxError as error:
        raise ValueError(f"{file.path}:{error.lineno}: {error.msg}; mend that line") from None
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    return frozenset(name.partition(".")[0] for name in names) - {"", "__main__"}


def installed(module: str, name: str) -> Installed:
    """The member `name` of a module, identified by the sources of its whole package."""
    package = module.partition(".")[0]
    if package == "cosim":
        return Installed(module, name, __version__)
    spec = importlib.util.find_spec(package) if package.isidentifier() else None
    if spec is None:
        raise ValueError(f"no module {package!r}; install it, or name a file as in file.py:{name}")
    folders = spec.submodule_search_locations or ()
    files = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
    if not folders and spec.has_location and spec.origin:
        files = [Path(spec.origin)]
    return Installed(module, name, _combined(map(content_hash, files)))


def of_object(thing: Any) -> Code:
    """A class, a function or any other object that was handed over in Python."""
    import cloudpickle

    module = sys.modules.get(getattr(thing, "__module__", ""))
    name = getattr(thing, "__qualname__", "<unnamed>")
    shipped = module and module.__name__.partition(".")[0] in ("cosim", "cosim_controllers")
    library = str(getattr(module, "__file__", "")).startswith(sysconfig.get_path("purelib"))
    if module and (shipped or library) and "<" not in name:
        return installed(module.__name__, name)
    registered = cloudpickle.list_registry_pickle_by_value()
    by_value = module and not (shipped or library) and module.__name__ not in registered
    if by_value:
        cloudpickle.register_pickle_by_value(module)
    try:
        return ByValue(cloudpickle.dumps(thing), thing)
    except (pickle.PicklingError, TypeError) as error:
        raise ValueError(
            f"{name} cannot be sent to a worker ({error}); create that object in its start method"
        ) from None
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(module)
