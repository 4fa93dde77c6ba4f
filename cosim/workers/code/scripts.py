"""Code in a file that a scenario names, and in the files beside it.

The sources are read once, when the scenario is loaded, and imported from memory for each run. So an
edit during a sweep changes nothing, no run sees what another left in a module's globals, and a
cluster's workers need no copy of the folder.
"""

import ast
import functools
import hashlib
import importlib.util
import itertools
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from cosim.workers.code.modules import combined, member, note_import


@dataclass(frozen=True)
class Source:
    """A module's text."""

    path: str
    text: bytes = field(repr=False)


@dataclass(frozen=True)
class InFile:
    """Something in a Python file."""

    source: Source
    name: str
    folder: str
    neighbours: Mapping[str, Source]
    """The modules in its folder that it imports, directly or not, by their names."""
    hash: str

    def load(self) -> Any:
        """Execute the file. This belongs inside `private_imports`."""
        package = f"_cosim_{self.hash[:16]}"  # what a relative import starts from
        _importer.offer(package, self.folder, self.neighbours)
        module = ModuleType(f"{package}_main")
        module.__file__, module.__package__ = self.source.path, package
        _importer.claim(module.__name__)
        sys.modules[module.__name__] = module
        try:
            exec(_compiled(self.source), vars(module))
        except SyntaxError as error:
            raise ValueError(
                f"{error.filename}:{error.lineno}: {error.msg}; mend that line"
            ) from None
        return member(module, self.name, self.source.path)


@functools.lru_cache(maxsize=256)
def _compiled(source: Source) -> CodeType:
    return compile(source.text, source.path, "exec", dont_inherit=True)


class _Importer:
    """Finds and loads the modules that were offered to it, until it is cleared."""

    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}
        self.displaced: dict[str, ModuleType | None] = {}

    def offer(self, package: str, folder: str, neighbours: Mapping[str, Source]) -> None:
        offered = {package: Source(f"{folder}/__init__.py", b""), **neighbours}
        offered |= {f"{package}.{name}": source for name, source in neighbours.items()}
        for name, source in offered.items():
            if self.sources.get(name) != source:
                self.sources[name] = source
                self.claim(name)
        if folder not in sys.path:
            sys.path.append(folder)  # for compiled modules, and names that are computed

    def claim(self, name: str) -> None:
        self.displaced.setdefault(name, sys.modules.pop(name, None))

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if (source := self.sources.get(name)) is None:
            return None
        path = Path(source.path)
        folders = [str(path.parent)] if path.name == "__init__.py" else None
        loader: Any = self
        return importlib.util.spec_from_file_location(
            name, path, loader=loader, submodule_search_locations=folders
        )

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(_compiled(self.sources[module.__name__]), vars(module))

    def clear(self) -> dict[str, ModuleType]:
        """Remove its modules, and give those that had their names before."""
        for name in self.displaced:
            sys.modules.pop(name, None)
        displaced = {name: module for name, module in self.displaced.items() if module}
        self.sources, self.displaced = {}, {}
        return displaced


_importer = _Importer()


@contextmanager
def private_imports() -> Iterator[None]:
    """Undo afterwards what users' code does to the module path, and what it imports that way."""
    path, count, began = sys.path[:], len(sys.modules), time.time()
    finder: Any = _importer
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        displaced = _importer.clear()
        if (added := len(sys.modules) + len(displaced) - count) > 0:
            folders = tuple(str(entry) for entry in sys.path if entry not in path)
            for name in list(itertools.islice(reversed(sys.modules), added)):
                file = note_import(name, began)
                if file and file.endswith(".py") and _lies_in(folders, file, name):
                    del sys.modules[name]
        sys.modules.update(displaced)
        sys.path[:] = path


def _lies_in(folders: tuple[str, ...], file: str, module: str) -> bool:
    package = module.partition(".")[0]
    return any(file.startswith(str(Path(folder, package).absolute())) for folder in folders)


def in_file(path: Path, name: str) -> InFile:
    """The member `name` of a Python file."""
    source = Source(str(path), path.read_bytes())
    neighbours: dict[str, Source] = {}
    pending, seen = [source], {"cosim", "__main__", *sys.builtin_module_names}
    while pending:
        for package in sorted(_imported_names(pending.pop()) - seen):
            seen.add(package)
            found = dict(_modules(path.parent, package))
            neighbours |= found
            pending += found.values()
    texts = {"": source, **neighbours}.items()
    digest = combined(f"{module} {hashlib.sha256(one.text).hexdigest()}" for module, one in texts)
    return InFile(source, name, str(path.parent), neighbours, digest)


def _modules(folder: Path, package: str) -> Iterator[tuple[str, Source]]:
    """What `folder` holds under a top-level name. As in Python, a mere folder comes last."""
    root = folder / package
    if not (root / "__init__.py").is_file():
        if (file := root.with_suffix(".py")).is_file():
            yield package, Source(str(file), file.read_bytes())
            return
        if not root.is_dir() or _is_library(package):
            return
    for file in sorted(root.rglob("[!.]*.py")):
        parts = file.relative_to(folder).with_suffix("").parts
        for depth in range(1, len(parts)):
            marker = folder.joinpath(*parts[:depth], "__init__.py")
            text = marker.read_bytes() if marker.is_file() else b""
            yield ".".join(parts[:depth]), Source(str(marker), text)
        if parts[-1] != "__init__":
            yield ".".join(parts), Source(str(file), file.read_bytes())


def _is_library(package: str) -> bool:
    spec = importlib.util.find_spec(package)
    return spec is not None and spec.origin is not None


@functools.lru_cache(maxsize=256)
def _imported_names(source: Source) -> frozenset[str]:
    try:
        nodes = list(ast.walk(ast.parse(source.text)))
    except (SyntaxError, ValueError):
        return frozenset()  # it is reported if the file is ever imported
    names: list[str] = []
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names += (alias.name for alias in node.names if alias.name != "*")
    return frozenset(name.partition(".")[0] for name in names)
