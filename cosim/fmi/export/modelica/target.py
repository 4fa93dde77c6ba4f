"""What to build: a model and its sources, from the command line or from a library's manifest."""

import hashlib
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cosim.errors import InputError
from cosim.text import decode

MANIFEST = "build.toml"
PACKAGE = "package.mo"
MODEL_NAME = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)
# Finds names, and steps over strings and comments, for which it gives an empty one.
NAMES = re.compile(rb'"(?:\\.|[^"\\])*"|//[^\n]*|/\*.*?\*/|([A-Za-z_]\w*)', re.DOTALL)


@dataclass(frozen=True)
class Target:
    """One FMU to build."""

    model: str
    sources: tuple[Path, ...]  # .mo files and package folders, in the order of loading
    fmu: Path
    tolerance: float | None = None  # None: the model's experiment annotation, or else 1e-6
    stock: bool = False  # without cosim's edits and compiler flags
    platforms: tuple[str, ...] = ()  # to cross-compile for, beside this machine's
    sundials: Path | None = None  # the sources of the solver, for those

    def __post_init__(self) -> None:
        if not MODEL_NAME.fullmatch(self.model):
            raise InputError(
                f"{self.sources[-1]}: {self.model!r} is no Modelica name; "
                "name the model as in Library.Model"
            )

    @property
    def identifier(self) -> str:
        """The FMU's model identifier, which names its binary and prefixes its C functions."""
        return self.model.replace(".", "_")

    def source_hash(self) -> str:
        """The SHA-256 of the model's name, tolerance and used files, wherever those are kept."""
        digest = hashlib.sha256(f"{self.model} {self.tolerance}".encode())
        for name, file in self._used_files():
            # Git may check the same text out with either line ending.
            digest.update(f"\0{name}\0".encode() + file.read_bytes().replace(b"\r\n", b"\n"))
        return digest.hexdigest()

    def _used_files(self) -> list[tuple[str, Path]]:
        """All files but those of a package's classes that the model cannot reach by any name."""
        unused, used = dict(self._files()), dict[str, Path]()
        names = set(self.model.split("."))
        while reached := [name for name in unused if _is_reached(name, names)]:
            for name in reached:
                used[name] = unused.pop(name)
                names.update(word.decode() for word in NAMES.findall(used[name].read_bytes()))
                names.update(name.split("/")[:-1])
        return sorted(used.items())

    def _files(self) -> Iterator[tuple[str, Path]]:
        for source in self.sources:
            for file in source.rglob("*.mo") if source.is_dir() else [source]:
                yield file.relative_to(source.parent).as_posix(), file


def _is_reached(file: str, names: set[str]) -> bool:
    """Whether a file's class is among the names. In a package, it is called as its file is."""
    *packages, own = file.removesuffix(f"/{PACKAGE}").removesuffix(".mo").split("/")
    return not packages or own in names


class _Entry(BaseModel, extra="forbid"):
    model: str
    tolerance: float | None = None


class _Manifest(BaseModel, extra="forbid"):
    uses: list[str] = []
    fmus: dict[str, _Entry]


def own_target(source: Path, model: str | None, libraries: Sequence[Path] = ()) -> Target:
    """A model of the user's, to be written into the working folder; a lone file's by default."""
    sources = tuple(_source(path) for path in (*libraries, source))
    if model is None and sources[-1].is_dir():
        raise InputError(
            f"{source}: a package holds many models; name one, as in "
            f"`cosim build {source} {sources[-1].name}.Model`, or list them in its {MANIFEST}"
        )
    model = model or source.stem
    return Target(model, sources, Path(f"{model.rpartition('.')[2]}.fmu"))


def library_targets(library: Path, only: str | None = None) -> list[Target]:
    """The FMUs that a package's manifest lists; they and the packages it uses lie beside it."""
    path = library / MANIFEST
    try:
        manifest = _Manifest.model_validate(tomllib.loads(decode(path.read_bytes())))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
        raise InputError(
            *(f"{path}: {one}; see docs/building-fmus.md" for one in problems)
        ) from None
    except ValueError as error:
        raise InputError(f"{path}: {error}; write it as TOML, in UTF-8") from None
    if only is not None and only not in manifest.fmus:
        raise InputError(f"{path}: it lists no {only}; name one of {', '.join(manifest.fmus)}")
    folder = library.resolve().parent
    sources = (*(_source(folder / name) for name in manifest.uses), _source(library))
    return [
        Target(entry.model, sources, folder / name, entry.tolerance)
        for name, entry in manifest.fmus.items()
        if only in (None, name)
    ]


def shipped_targets(checkout: Path) -> list[Target]:
    """The FMUs of every library in the folder fmus/ of a checkout."""
    manifests = sorted(checkout.glob(f"fmus/*/{MANIFEST}"))
    if not manifests:
        raise InputError(
            f"{checkout.resolve()}: there is no fmus/*/{MANIFEST} here; run this in a checkout of "
            "cosim, or name your own model: cosim build Model.mo"
        )
    return [target for manifest in manifests for target in library_targets(manifest.parent)]


def _source(path: Path) -> Path:
    """A package's folder, however it was named, or a lone Modelica file."""
    source = (path.parent if path.name == PACKAGE else path).resolve()
    if not (source / PACKAGE).is_file() and not (source.suffix == ".mo" and source.is_file()):
        cause = "not Modelica" if path.exists() else "not found"
        raise InputError(f"{path}: {cause}; give a .mo file, or a folder that holds {PACKAGE}")
    return source
