"""What has been read for one scenario, so that it can take new values without reading it again."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar, cast

from cosim.errors import InputError
from cosim.files import content_hash
from cosim.plan import Asset
from cosim.scenario.reading import catalog, yaml
from cosim.scenario.reading.document import Document, Place
from cosim.scenario.reading.interface import Interface, load_interface

MOST_DERIVED = 256

Kept = TypeVar("Kept")


class Cache:
    """Keeps what files held for good, and for a while what was derived from them.

    A file is known by the place that names it, so one that a new value names is read anew.
    A run opens FMUs and the like where they lie. Of those it keeps the hash, and refuses a change.
    """

    def __init__(self, files: dict[Hashable, Any] | None = None) -> None:
        self.lock = threading.RLock()
        """Held while a scenario is linked, as what is derived may yet turn out to be wrong."""
        self._files = {} if files is None else files
        self._derived: OrderedDict[Hashable, Any] = OrderedDict()

    def __reduce__(self) -> tuple[type["Cache"], tuple[dict[Hashable, Any]]]:
        return Cache, (self._files,)

    def afresh(self) -> "Cache":
        """One with the same files, from which nothing has been derived."""
        return Cache(dict(self._files))

    def forget_derived(self) -> None:
        """Drop all but the files."""
        self._derived.clear()

    def read(self, key: Hashable, read: Callable[[], Kept]) -> Kept:
        """What `read` gave the first time that it was asked for `key`."""
        if key not in self._files:
            self._files[key] = read()
        return cast(Kept, self._files[key])

    def derived(self, key: Hashable, derive: Callable[[], Kept]) -> Kept:
        """What `derive` gives, or lately gave for the same `key`."""
        if key not in self._derived:
            self._derived[key] = derive()
            if len(self._derived) > MOST_DERIVED:
                self._derived.popitem(last=False)
        self._derived.move_to_end(key)
        return cast(Kept, self._derived[key])

    def plant_file(self, name: str, place: Place) -> tuple[Path, Document | None]:
        """The file that `name` means at `place`, and its content unless it is an FMU or an SSP."""

        def read() -> tuple[Path, Document | None]:
            path = catalog.find("plant", name, place)
            return path, None if path.suffix.lower() in catalog.MODELS else yaml.read(path)

        return self.read(("plant", name, place.origin), read)

    def interface(self, name: str, place: Place) -> Interface:
        """The interface that `name` means at `place`."""
        key = "interface", name, place.origin
        return self.read(key, lambda: load_interface(catalog.find("interface", name, place)))

    def asset(self, name: str, place: Place) -> Asset:
        """The file that `name` means at `place`, which has to be what it was the first time."""
        key = "asset", name, place.origin
        asset = self.read(key, lambda: Asset(path := place.file(name), content_hash(path)))
        check_unchanged(asset)
        return asset


def check_unchanged(asset: Asset) -> None:
    """Refuse a file that is no longer the one that was loaded."""
    try:
        fate = "" if content_hash(asset.path) == asset.hash else "changed"
    except FileNotFoundError:
        fate = "gone"
    if fate:
        raise InputError(
            f"{asset.path}: the file has {fate} since the scenario was loaded; load it again"
        )
