"""A learned model as an FMU in plain C: the equations in sources/, and its numbers as a header."""

import hashlib
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from cosim.errors import InputError
from cosim.files.ownership import OutputFile
from cosim.fmi.export import cross
from cosim.fmi.export.c_sources import RealVariable, SourceModel, cross_compiled, export
from cosim.fmi.export.packaging import guid_of, packed
from cosim.fmi.platforms import PLATFORM
from cosim.identify.dataset import Dataset
from cosim.identify.evaluation import LearnedModel
from cosim.identify.lags import LEAK, LagModel
from cosim.identify.layers import LayerModel
from cosim.report.text import printable
from cosim.trace import Array

SOURCES = Path(__file__).with_name("sources")
IDENTIFIER = "learned"


def fmu_of(
    model: LearnedModel, data: Dataset, description: str, path: Path, platforms: Sequence[str]
) -> tuple[bytes, list[str]]:
    """The content of the FMU at `path`, and why it has no binary for this machine, if so."""
    starts = np.median([[*trip.inputs[0], *trip.states[0]] for trip in data.trips], axis=0)
    weights = _weights_header(model, data, starts)
    guid = guid_of(hashlib.sha256(weights.encode()).hexdigest())
    equations = "lags.h" if isinstance(model, LagModel) else "layers.h"
    sources = {
        "model.c": (SOURCES / "model.c").read_bytes(),
        "equations.h": (SOURCES / equations).read_bytes(),
        "weights.h": f'#define GUID "{guid}"\n{weights}'.encode(),
    }
    variables = list(_variables(data, iter(starts.tolist())))
    duration = (max(map(len, data.trips)) - 1) * data.step
    content, problem = export(
        SourceModel(
            IDENTIFIER, guid, printable(description), sources, variables, data.step, duration
        ),
        path,
        cross.chosen(platforms),
    )
    saved = (
        f"{path.parent}: the fit is saved, and {path.name} holds its C sources; cosim "
        "compiles them at the first run on a machine with a compiler. To do without one, "
        f"`pip install ziglang`, and identify with --platform {PLATFORM}"
    )
    return content, [problem, saved] if problem else []


def recompile(fmu: Path, platforms: Sequence[str] = ("all",)) -> None:
    """Compile a learned FMU again, from the sources in it, with binaries for these platforms."""
    try:
        with zipfile.ZipFile(fmu) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        sources = {x: members[f"sources/{x}"] for x in ("model.c", "equations.h", "weights.h")}
    except (zipfile.BadZipFile, KeyError):
        raise InputError(f"{fmu}: this is no FMU that `cosim identify` wrote") from None
    members |= cross_compiled(IDENTIFIER, sources, cross.chosen(platforms))
    fmu_file(fmu).write(packed(members))


def fmu_file(path: Path) -> OutputFile:
    """Where a learned FMU goes."""
    return OutputFile(path, lambda content: b"sources/weights.h" in content)


def _variables(data: Dataset, starts: Iterator[float]) -> Iterator[RealVariable]:
    """In the order of their value references, as model.c expects them."""
    states, inputs = (
        [(printable(one.name), printable(one.unit or "")) for one in variables]
        for variables in (data.states, data.inputs)
    )
    for name, unit in states:
        yield RealVariable(name, "output", unit, starts_from=f"{name}_start")
    for name, unit in inputs:
        yield RealVariable(name, "input", unit, next(starts))
    for name, unit in states:
        yield RealVariable(f"{name}_start", "parameter", unit, next(starts))


def _weights_header(model: LearnedModel, data: Dataset, defaults: Array) -> str:
    """Scalars as macros and arrays as constants. No text of the user's enters the C code."""
    states, inputs = data.state_range(), data.input_range()
    values: dict[str, Any] = {
        "STATES": len(data.states),
        "INPUTS": len(data.inputs),
        "STEP": float(data.step),
        "state_low": states.low,
        "state_span": states.span,
        "input_low": inputs.low,
        "input_span": inputs.span,
        "defaults": defaults,
        **(_lags(model) if isinstance(model, LagModel) else _layers(model)),
    }
    return "".join(
        f"#define {name} {value!r}\n" if name.isupper() else _array(name, value)
        for name, value in values.items()
    )


def _lags(model: LagModel) -> Mapping[str, Any]:
    """Only the lags that have a weight, as sparse rows."""
    bank = model.bank
    used = np.nonzero(model.drive_weights.any(axis=2) | model.start_weights.any(axis=2))
    drives = np.union1d([0], np.nonzero(model.drive_weights)[2])
    return {
        "LAGS": len(used[0]),
        "DRIVES": len(drives),
        "RATES": len(bank.rates),
        "GATE": bank.gate,
        "LEAK": LEAK,
        "rate": bank.rates,
        "gated": bank.gated,
        "first_factor": bank.pairs[drives, 0],
        "second_factor": bank.pairs[drives, 1],
        "lag_state": used[0],
        "lag_rate": used[1],
        "start_offset": model.start_weights[used][:, 0],
        **_sparse("start", model.start_weights[used][:, 1:]),
        **_sparse("drive", model.drive_weights[used][:, drives]),
    }


def _sparse(name: str, matrix: Array) -> dict[str, ArrayLike]:
    rows = sparse.csr_array(matrix)
    return {
        f"{name}_from": rows.indptr,
        f"{name}_column": rows.indices,
        f"{name}_weight": rows.data,
    }


def _layers(model: LayerModel) -> Mapping[str, Any]:
    weights, biases = zip(*model.layers, strict=True)
    widths = [len(weights[0]), *map(len, biases)]
    return {
        "LAYERS": len(weights),
        "WIDEST": max(widths),
        "TANH": int(model.activation == "tanh"),
        "input_varies": model.scaling.inputs.varies,
        "widths": widths,
        "weights": np.concatenate([matrix.ravel() for matrix in weights]),
        "biases": np.concatenate(biases),
    }


def _array(name: str, values: ArrayLike) -> str:
    array = np.asarray(values)
    kind, numbers = ("double", array) if array.dtype.kind == "f" else ("int", array.astype(int))
    texts = list(map(repr, numbers.tolist())) or ["0"]  # C has no empty arrays
    lines = (", ".join(texts[start : start + 8]) for start in range(0, len(texts), 8))
    return f"static const {kind} {name}[] = {{\n    " + ",\n    ".join(lines) + "\n};\n"
