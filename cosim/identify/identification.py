"""`identify`: from CSV files to a model, its held-out errors, and its files."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from cosim import __version__
from cosim.errors import InputError, Problems, require_extra, suggestion
from cosim.files import content_hash
from cosim.files.folder import OutputFolder
from cosim.files.ownership import OutputFile, sealed
from cosim.identify import interfaces, splits
from cosim.identify.dataset import Dataset
from cosim.identify.evaluation import Candidate, Evaluation, LearnedModel, error_unit
from cosim.identify.export import fmu_file, fmu_of
from cosim.identify.lags import LagModel
from cosim.identify.layers import fit_linear
from cosim.identify.loading import ColumnRoles, load
from cosim.identify.plant_file import HEADER, plant_file
from cosim.identify.report import report_page
from cosim.identify.stable import fit_stable
from cosim.report.summary import json_text
from cosim.report.text import counted
from cosim.scenario.reading.interface import Interface
from cosim.tables import Table, read_table
from cosim.trace import Array
from cosim.units import parse_time

Kind = Literal["stable", "linear", "mlp"]
Split = Literal["groups", "time"]
File = str | os.PathLike[str]

FILES = ("metrics.json", "report.html", "plant.yaml", "plant.fmu")
FORMAT = 1
TITLES = {
    "stable": "A stable linear system",
    "linear": "A linear regression",
    "mlp": "A perceptron",
}
POOR_NRMSE = 0.2


@dataclass(frozen=True)
class Identification:
    """A model fitted on all data, and how its method did on held-out data."""

    kind: Kind
    model: LearnedModel
    evaluation: Evaluation
    split: Split
    search: Sequence[Candidate]
    interface: Interface | None
    provenance: dict[str, Any]

    @property
    def data(self) -> Dataset:
        """The trips, resampled."""
        return self.evaluation.data

    @property
    def description(self) -> str:
        """The model in one line."""
        trips = self.data.trips
        title = "A sum of lags" if isinstance(self.model, LagModel) else TITLES[self.kind]
        return (
            f"{title}, learned from {counted(len(trips), 'trip')} with "
            f"{sum(map(len, trips)):,} samples of {self.data.step:g} s"
        )

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """What metrics.json holds."""
        errors, notes = self.evaluation.summary(), list(self.data.notes)
        if not errors["free_run"]["nrmse"] < POOR_NRMSE:
            notes.append(
                f"the held-out free runs miss by more than {POOR_NRMSE:.0%} of the states' range: "
                "an input is lacking, the trips have too little in common, or the model is unstable"
            )
        search = [
            dataclasses.asdict(one.design) | {"mse": one.mse, "mse_deviation": one.deviation}
            for one in self.search
        ]
        return {
            "format": FORMAT,
            "model": self.kind,
            "description": self.description,
            "step": self.data.step,
            "split": self.split,
            "states": [state.name for state in self.data.states],
            "inputs": [variable.name for variable in self.data.inputs],
            "units": {state.name: error_unit(state.unit) for state in self.data.states},
            **errors,
            **({"search": search} if search else {}),
            "notes": notes,
            "provenance": self.provenance,
        }

    def simulate(self, start: ArrayLike, inputs: ArrayLike) -> Array:
        """The states from `start` on, as the FMU gives them; `inputs` has a row for each step."""
        start, inputs = np.asarray(start, float), np.asarray(inputs, float)
        states, columns = len(self.data.states), len(self.data.inputs)
        if start.shape != (states,) or inputs.shape[1:] != (columns,):
            raise InputError(
                f"simulate: the shapes are {start.shape} and {inputs.shape}; "
                f"give ({states},) for the start and (steps, {columns}) for the inputs"
            )
        return self.model.simulate(start, inputs)

    def write(self, folder: File, *, rescue: bool = False, platforms: Sequence[str] = ()) -> None:
        """Write metrics.json, report.html, plant.yaml and plant.fmu; see `OutputFolder.add`.

        The FMU gets a binary for this machine, and for the `platforms`, such as "x86_64-windows".
        """
        fmu = Path(folder, "plant.fmu")
        plant = plant_file(self.data, self.interface, self.description, fmu)
        content, problems = fmu_of(self.model, self.data, self.description, fmu, platforms)
        page = report_page(self.description, self.metrics, self.evaluation)
        contents = (
            json_text(self.metrics).encode(),
            page.encode(),
            sealed(plant.encode()),
            sealed(content),
        )
        _output(Path(folder)).add(dict(zip(FILES, contents, strict=True)), rescue=rescue)
        if problems:
            raise InputError(*problems)

    def write_plant(self, path: File, *, platforms: Sequence[str] = ()) -> None:
        """Write only the plant file, and beside it the FMU of the same name."""
        plant = OutputFile(Path(path), _is_plant_file)
        fmu = fmu_file(plant.path.with_suffix(".fmu"))
        plant.claim()
        fmu.claim()
        content, problems = fmu_of(self.model, self.data, self.description, fmu.path, platforms)
        fmu.write(content)
        plant.write(plant_file(self.data, self.interface, self.description, fmu.path))
        if problems:
            raise InputError(*problems)


def check_folder(folder: Path) -> None:
    """Refuse a folder in which files that `identify` did not write would be replaced."""
    _output(folder).claim(FILES)


def _output(folder: Path) -> OutputFolder:
    plant = folder / "plant.yaml"
    identified = plant.is_file() and _is_plant_file(plant.read_bytes())
    return OutputFolder(folder, ".cosim-identified.json", FILES if identified else ())


def _is_plant_file(content: bytes) -> bool:
    return content.startswith(HEADER.encode())


def identify(
    files: File | Iterable[File],
    *,
    states: str | Sequence[str] = (),
    inputs: str | Sequence[str] = (),
    group: str | None = None,
    hold_out: str | None = None,
    interface: File | None = None,
    model: Kind = "stable",
    step: float | str | None = None,
    smooth: float | str | None = None,
    split: Split | None = None,
    candidates: int = 200,
    seed: int = 0,
    progress: Callable[[str], None] = lambda message: None,
    **table_settings: Any,
) -> Identification:
    """Learn a plant from CSV files, and write nothing. The options are those of the command."""
    seconds, smoothing = _checked(model, split, candidates, step, smooth)
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
    if not paths:
        raise InputError("identify: no file; give one or more CSV files")
    tables = [read_table(path, **table_settings) for path in paths]
    contract = interfaces.named_interface(os.fspath(interface)) if interface else None
    states, inputs = _names(states, tables[0]), _names(inputs, tables[0])
    if contract:
        states = states or interfaces.columns_among(tables[0].names, contract.definition.outputs)
        inputs = inputs or interfaces.columns_among(tables[0].names, contract.definition.inputs)
    data = load(
        tables,
        ColumnRoles(states, inputs, group, hold_out),
        seconds,
        smoothing or 0.0,
        contract.signals if contract else {},
    )
    if contract := contract or interfaces.recognised(data):
        data = interfaces.under_interface(data, contract)
    if split is None:
        split = "groups" if hold_out or len(data.groups) >= splits.FEWEST_GROUPS else "time"
    folds = splits.group_split(data) if split == "groups" else splits.time_series_group_split(data)
    datasets = [data, *(fold.training for fold in folds)]
    (final, *others), search = _fit(model, datasets, candidates, seed, progress)
    provenance = {
        "cosim": __version__,
        "files": {path.as_posix(): content_hash(path) for path in paths},
        "smooth": smoothing or 0.0,
        **({"candidates": candidates, "seed": seed} if search else {}),
    }
    evaluation = Evaluation.of(data, others, folds)
    return Identification(model, final, evaluation, split, search, contract, provenance)


def _checked(
    model: str, split: str | None, candidates: int, *times: float | str | None
) -> list[float | None]:
    """Refuse bad options, and give the step and the smoothing in seconds."""
    problems, seconds = Problems(), list[float | None]()
    for option, value, known in (("model", model, Kind), ("split", split or "time", Split)):
        if value not in get_args(known):
            problems.add(
                f"--{option}", f"no {option} {value!r}; {suggestion(value, get_args(known))}"
            )
    if candidates < 1:
        problems.add("--candidates", f"{candidates} leaves nothing to try; give 1 or more")
    for option, time in zip(("--step", "--smooth"), times, strict=True):
        with problems.at(option):
            seconds.append(span := None if time is None else float(parse_time(time)))
            if span is not None and (span < 0 or (span == 0 and option == "--step")):
                raise ValueError(f"{time} is not positive; give a time such as '10 s'")
    problems.raise_any()
    if model == "mlp":
        require_extra("train", "torch", "--model mlp")
    return seconds


def _names(given: str | Sequence[str], table: Table) -> list[str]:
    """Names from lists separated by commas. A column with a comma in its name stays whole."""
    entries = [given] if isinstance(given, str) else given
    parts = (
        part for entry in entries for part in ([entry] if entry in table else entry.split(","))
    )
    return [part for part in parts if part.strip()]


def _fit(
    kind: Kind, datasets: list[Dataset], candidates: int, seed: int, progress: Callable[[str], None]
) -> tuple[Sequence[LearnedModel], Sequence[Candidate]]:
    """A model for each data set, and the best candidates if there was a search."""
    if kind == "mlp":
        from cosim.identify.search import fit_perceptrons, search

        best = search(datasets[0], candidates, seed, progress)
        return fit_perceptrons(datasets, best[0].design, seed), best
    models: list[LearnedModel] = []
    for number, data in enumerate(datasets, 1):
        progress(f"Fit {number} of {len(datasets)}")
        models.append(fit_stable(data) if kind == "stable" else fit_linear(data))
    return models, ()
