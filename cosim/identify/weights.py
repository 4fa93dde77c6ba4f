"""A model's numbers as a C header, for the equations in sources/."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from cosim.identify.dataset import Array, Dataset
from cosim.identify.evaluation import Model
from cosim.identify.lags import LEAK, LagModel
from cosim.identify.layers import LayerModel


def equations_file(model: Model) -> str:
    """The file in sources/ that computes this kind of model."""
    return "lags.h" if isinstance(model, LagModel) else "layers.h"


def weights_header(model: Model, data: Dataset, defaults: Array) -> str:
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
