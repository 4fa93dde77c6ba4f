"""The file that holds a baseline: what a scenario gave when it was last accepted."""

import base64
import hashlib
import json
import textwrap
import zlib
from pathlib import Path
from typing import Any, Final, Literal

import numpy as np
import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from cosim.check.curve import Curve
from cosim.check.ensemble import MEMBERS, WINDOWS
from cosim.check.items import Item
from cosim.errors import InputError
from cosim.files import write_text
from cosim.trace import Array

FORMAT: Final = 2
LINE = 100
_WIDTHS = {"metric": 1, "curve": 1 + 3 * WINDOWS}


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class StoredCurve(_Stored):
    """A signal, as pairs of time and value."""

    unit: str
    held: bool
    resolution: float = Field(ge=0)
    points: list[tuple[float, float | None]] = Field(min_length=1)

    @field_validator("points")
    @classmethod
    def _in_order(cls, points: list[tuple[float, Any]]) -> list[tuple[float, Any]]:
        if (np.diff([time for time, _ in points]) <= 0).any():
            raise ValueError("the times must rise")
        return points

    def curve(self) -> Curve:
        """As arrays."""
        time, values = np.array(self.points, dtype=float).T.copy()
        return Curve(time, values, self.held, self.resolution)


class StoredEnsemble(_Stored):
    """The features of a run's nudged runs, each `packed`, by the metric's or the signal's name."""

    metric: dict[str, str]
    curve: dict[str, str]

    def table(self, item: Item) -> Array | None:
        """An item's features, with a row for each member; None if they are lost or damaged."""
        size = 4 * MEMBERS * _WIDTHS[item.kind]
        try:
            text = getattr(self, item.kind)[item.name]
            raw = zlib.decompressobj().decompress(base64.b64decode(text), size)
            planes = np.frombuffer(raw, np.uint8).reshape(4, size // 4)
        except (KeyError, ValueError, zlib.error):
            return None
        return planes.T.copy().view("<f4").reshape(-1, MEMBERS).T.astype(float)


def packed(table: Array) -> str:
    """Features as text. Bytes of the same weight stand together, where they compress well."""
    planes = np.ascontiguousarray(table.T, "<f4").reshape(-1, 1).view(np.uint8).T
    return base64.b64encode(zlib.compress(planes.tobytes(), 9)).decode()


class StoredRun(_Stored):
    """One run."""

    controller: str
    case: dict[str, Any] = {}
    provenance: dict[str, Any] | None = None
    """Only if it was accepted at another time than the rest."""
    format: Literal[1] | None = None
    """Only if it was carried over from a file of that format."""
    metrics: dict[str, tuple[float | None, str]]
    """Value and unit."""
    met: list[str] = []
    """The requirements that it met."""
    sample_period: float | None = None
    """Of the rows that its curves were made from."""
    curves: dict[str, StoredCurve] | None = None
    ensemble: StoredEnsemble | None = None


class Baseline(_Stored):
    """All runs of a scenario."""

    format: Literal[1, 2]
    scenario: str
    source: str | None = None
    """The scenario's file, seen from the folder of baselines."""
    digest: str | None = None
    """Of all the rest, as cosim wrote it."""
    provenance: dict[str, Any]
    runs: list[StoredRun]

    def is_edited(self) -> bool:
        """Whether somebody changed a value in it. Format 1 cannot tell."""
        return self.format > 1 and self.digest != _digest(self)


def read(path: Path) -> Baseline | None:
    """The baseline in a file; None if there is no such file."""
    if not path.exists():
        return None
    remedy = "restore the file, or delete it and run `cosim check --accept`"
    try:
        data = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        line = f":{error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        cause = getattr(error, "msg", "no text")
        raise InputError(f"{path}{line}: this baseline is not JSON ({cause}); {remedy}") from None
    version = data.get("format") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{path}: a later cosim wrote this, in format {version}; upgrade cosim")
    try:
        baseline = Baseline.model_validate(data)
    except ValidationError as error:
        raise InputError(
            *(
                f"{path}: {'.'.join(map(str, found['loc'])) or 'file'}: {found['msg']}; {remedy}"
                for found in error.errors()
            )
        ) from None
    if baseline.format == 1:
        runs = [run.model_copy(update={"format": 1}) for run in baseline.runs]
        return baseline.model_copy(update={"runs": runs})
    return baseline


def write(baseline: Baseline, path: Path) -> None:
    """Write the file, with its digest."""
    sealed = baseline.model_copy(update={"digest": _digest(baseline)})
    write_text(path, _text(sealed.model_dump(exclude_defaults=True)) + "\n")


def _digest(baseline: Baseline) -> str:
    content = baseline.model_dump(exclude_defaults=True, exclude={"digest"})
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def _text(value: Any, indent: str = "") -> str:
    """JSON for a diff: a line for each metric, and a curve's points filled into lines."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        items = (f"{_text(key)}: {_text(item, inner)}" for key, item in value.items())
        return "{\n" + ",\n".join(inner + item for item in items) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _text(item, inner) for item in value) + f"\n{indent}]"
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        points = orjson.dumps(value).decode()[1:-1].replace("],", "], ")
        points = points.replace(".0,", ",").replace(".0]", "]")
        lines = textwrap.wrap(points, LINE - len(inner), break_on_hyphens=False)
        return (
            f"[{points}]"
            if len(value) <= 3
            else "[\n" + "".join(f"{inner}{line}\n" for line in lines) + f"{indent}]"
        )
    return json.dumps(value, ensure_ascii=False)
