"""The plant file of a learned model."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cosim.files import way_to
from cosim.files.ownership import SEAL
from cosim.identify.dataset import Dataset, Measurand
from cosim.identify.interfaces import signal_of
from cosim.scenario.reading import catalog
from cosim.scenario.reading.interface import Interface

HEADER = "# Written by cosim identify."
MARGIN = 0.02  # of a range: what a run may pass it by without a note
SOAKED = 0.05  # of a state's range: how closely its starts must follow an input's


def plant_file(data: Dataset, interface: Interface | None, description: str, fmu: Path) -> str:
    """The text of the plant file that lies beside `fmu`."""

    def signal(variable: Measurand) -> str:
        known = signal_of(variable.name, interface.signals if interface else ())
        return _text(known or variable.name)

    lines = [HEADER, f"# {SEAL}", f"description: {_text(description)}", f"fmu: {_text(fmu.name)}"]
    if interface:
        shipped = catalog.shipped("interface").get(interface.name) == interface.path
        where = way_to(interface.path, fmu.parent).as_posix()
        lines.append(f"interface: {_text(interface.name if shipped else where)}")
    for key, variables in (("inputs", data.inputs), ("outputs", data.states)):
        lines += [f"{key}:", *(f"  {signal(one)}: {_text(one.name)}" for one in variables)]
    lines.append("parameters:  # as the records start")
    for state, (followed, value) in zip(data.states, _starts(data), strict=True):
        setting = f"{value:.6g}"
        if followed:
            offset = f", offset: {-value:.3g}" if value else ""
            setting = f"{{signal: {signal(followed)}{offset}}}"
        lines.append(f"  {_text(state.name + '_start')}: {setting}")
    lines.append(f"valid:  # the range of the training data, and {MARGIN:.0%} more")
    for variables, extremes in (
        (data.inputs, data.input_range()),
        (data.states, data.state_range()),
    ):
        size = np.maximum(abs(extremes.low), abs(extremes.high))
        margins = MARGIN * (extremes.high - extremes.low) + 1e-5 * size
        for one, low, high in zip(
            variables, extremes.low - margins, extremes.high + margins, strict=True
        ):
            lines.append(f"  {signal(one)}: {{min: {_bound(low, one)}, max: {_bound(high, one)}}}")
    return "\n".join(lines) + "\n"


def _starts(data: Dataset) -> Iterator[tuple[Measurand | None, float]]:
    """For each state, the input that it starts from and how far above; or None and its start.

    A soaked cabin starts at the ambient temperature, and so should its model in a colder scenario.
    Of the inputs that fit, the steadiest is the likeliest cause.
    """
    states = np.array([trip.states[0] for trip in data.trips])
    inputs = np.array([trip.inputs[0] for trip in data.trips])
    steadiest = np.mean([trip.inputs.std(axis=0) for trip in data.trips], axis=0).argsort()
    for state, starts, span in zip(data.states, states.T, data.state_range().span, strict=True):
        for index in steadiest:
            above, other = starts - inputs[:, index], data.inputs[index]
            offset = float(np.median(above))
            alike = state.unit and state.measure == other.measure
            if (
                alike
                and abs(offset) < 2 * SOAKED * span
                and abs(above - offset).max() < SOAKED * span
            ):
                yield other, offset if abs(offset) > 0.1 * SOAKED * span else 0.0
                break
        else:
            yield None, float(np.median(starts))


def _bound(value: float, variable: Measurand) -> str:
    return _text(f"{value:.6g} {variable.unit}") if variable.unit else f"{value:.6g}"


def _text(text: str) -> str:
    """A YAML scalar that stays text."""
    is_plain = re.fullmatch(r"[A-Za-z][\w.]*|-?[\d.]+ [\w/°%]+", text)
    is_keyword = text.lower() in ("true", "false", "null")
    return text if is_plain and not is_keyword else json.dumps(text, ensure_ascii=False)
