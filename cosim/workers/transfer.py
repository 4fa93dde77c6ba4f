"""Tasks for another machine. The files and the code in them travel apart, once, by their hash."""

import copyreg
import hashlib
import io
import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cosim.errors import InputError
from cosim.plan import Asset, Samples
from cosim.workers.code import ByName, ByValue
from cosim.workers.task import Task


class Transfer:
    """Packs tasks, and collects what they need."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}
        """Each file, and each pickled piece of code, by its hash."""
        self.installed: set[ByName] = set()
        """What has to be installed where the tasks run."""
        self._keys: dict[int, tuple[ByValue, str]] = {}

    def __len__(self) -> int:
        return len(self.contents) + len(self.installed)

    def pack(self, tasks: Sequence[Task]) -> bytes:
        """Pickled tasks, with references to `contents`."""
        stream = io.BytesIO()
        pickler = pickle.Pickler(stream, pickle.HIGHEST_PROTOCOL)
        ours = {Asset: self._file, ByValue: self._code, ByName: self._name}
        ours[Samples] = _without_origin
        pickler.dispatch_table = {**copyreg.dispatch_table, **ours}  # type: ignore[dict-item]
        pickler.dump(tasks)
        return stream.getvalue()

    def _file(self, asset: Asset) -> tuple[Any, ...]:
        if asset.hash not in self.contents:
            content = asset.path.read_bytes()
            if hashlib.sha256(content).hexdigest() != asset.hash:
                raise InputError(f"{asset.path}: changed after the scenario was loaded; run again")
            self.contents[asset.hash] = content
        return Received.file, (asset.hash, asset.path.name)

    def _code(self, code: ByValue) -> tuple[Any, ...]:
        if id(code) not in self._keys:
            content = pickle.dumps(code)
            key = hashlib.sha256(content).hexdigest()
            self._keys[id(code)] = code, key  # while it is held, its id is its own
            self.contents[key] = content
        return Received.code, (self._keys[id(code)][1],)

    def _name(self, code: ByName) -> tuple[Any, ...]:
        self.installed.add(code)
        return ByName, (code.module, code.name, code.hash)


def _without_origin(samples: Samples) -> tuple[Any, ...]:
    """The path of the user's table means nothing on another machine."""
    return Samples, (samples.signal, samples.table, samples.linear, samples.changes)


class Received:
    """Where `Transfer.contents` lie on the other machine."""

    def __init__(self, folder: Path, contents: Mapping[str, bytes]) -> None:
        self._folder, self._contents = folder, contents

    def unpack(self, packed: bytes) -> list[Task]:
        """The tasks, with paths on this machine."""
        ours = {
            "Received.file": self.file,
            "Received.code": self.code,
        }

        class Unpickler(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                return ours[name] if module == __name__ else super().find_class(module, name)

        return list(Unpickler(io.BytesIO(packed)).load())

    def file(self, digest: str, name: str) -> Asset:
        """A file under its own name, which an FMU or a controller may depend on."""
        path = self._folder / digest[:32] / name
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(self._contents[digest])
        return Asset(path, digest)

    def code(self, digest: str) -> Any:
        """A piece of code, still unloaded."""
        return pickle.loads(self._contents[digest])
