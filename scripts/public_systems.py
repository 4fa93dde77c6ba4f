"""Run public systems as they were published, and print the table in docs/systems.md.

    python scripts/public_systems.py FOLDER [--only TEXT] [--write]

FOLDER holds clones of the repositories that the page lists, each under its own name. `--write`
puts the table into the page.
"""

import argparse
import functools
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp

import cosim

PAGE = Path(__file__).parents[1] / "docs" / "systems.md"
HEADER = """\
| System | Rows | Reference | Default | `held` | `held`, against the authors' own run |
|---|---|---|---|---|---|
"""
NOISE = 1e-6
"""A signal that moves by less than this share of its size is constant."""


@dataclass(frozen=True)
class Case:
    """A system, and what to hold it against. Results have the time as their index."""

    name: str
    scenario: Any
    about_reference: str
    reference: Callable[["Case"], pd.DataFrame] | None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    published: pd.DataFrame | None = None
    """What its authors got with a fixed step."""

    def run(self, **overrides: Any) -> pd.DataFrame:
        """Its trace; `RuntimeError` if it fails."""
        [run] = cosim.run(self.scenario, overrides={**self.overrides, **overrides}).runs
        if run.error:
            raise RuntimeError(run.error)
        return run.frame.set_index("time").select_dtypes("number")


def error(result: pd.DataFrame, reference: pd.DataFrame) -> float:
    """The largest difference at the times that both have, as a share of that signal's range."""
    result, reference = (one.set_axis(np.round(one.index, 9)) for one in (result, reference))
    reference = reference[~reference.index.duplicated(keep="last")]
    times = result.index.intersection(reference.index)
    if len(times) < min(len(result), len(reference)) / 2:
        raise RuntimeError("the run and its reference have few times in common")
    size = np.maximum(reference.max() - reference.min(), NOISE * reference.abs().max())
    gaps = (result.loc[times, reference.columns] - reference.loc[times]).abs()
    return float((gaps.max(skipna=False) / size.replace(0, 1)).max(skipna=False))


def finer(step: float, *signals: str) -> tuple[str, Callable[[Case], pd.DataFrame]]:
    """The reference that a far shorter step gives with held inputs, and its description."""

    def reference(case: Case) -> pd.DataFrame:
        fine, coarse = (case.run(coupling="held", step=one) for one in (step, 2 * step))
        trace = 2 * fine - coarse  # Richardson's extrapolation to a step of 0
        return trace[[*signals]] if signals else trace

    return f"converged, from {step * 1000:g} ms", reference


def solved(rates: Callable[..., Any], starts: Mapping[str, float], times: Any) -> pd.DataFrame:
    """The solution of differential equations, with `rates` as a function of the states."""
    span, first = (0, times[-1]), [*starts.values()]
    found = solve_ivp(lambda _, y: rates(*y), span, first, "Radau", times, rtol=1e-10, atol=1e-10)
    return pd.DataFrame(found.y.T, times, [*starts])


def coupled(fmus: Mapping[str, Path], joins: Mapping[str, str], **keys: Any) -> dict[str, Any]:
    """A scenario with signals called ``fmu.variable``. `joins` has each input's source."""
    plants = {}
    for name, fmu in fmus.items():
        facts = cosim.describe_plant(fmu)
        rename = {output: f"{name}.{output}" for output in facts.outputs}
        for target, source in joins.items():
            for end in (one for one in (source, target) if one.startswith(f"{name}.")):
                rename[end.removeprefix(f"{name}.")] = source
        plants[name] = {"use": fmu, "rename": rename, "hold_inputs": True}
    return {"plant": plants, **keys}


def d6o(path: Path, *signals: str) -> pd.DataFrame:
    """The first columns of a result in MasterSim's own format."""
    lines = [line.split() for line in path.read_text().splitlines() if line[:1].isdigit()]
    table = np.array(lines, dtype=float)
    return pd.DataFrame(table[:, 1 : len(signals) + 1], table[:, 0], [*signals])


def mastersim_csv(path: Path) -> pd.DataFrame:
    """A result that MasterSim wrote."""
    return pd.read_csv(path, sep="\t", index_col=0).rename(columns=lambda title: title.split()[0])


def mastersim(root: Path) -> Iterator[Case]:
    """Its projects name their FMUs and connections on lines of their own."""

    def project(path: str, **keys: Any) -> dict[str, Any]:
        file = root / path
        text = file.read_text()
        named = re.findall(r'(?m)^simulator \S+ \S+ (\S+) \S+ "(.+)"', text)
        joins = {target: source for source, target in re.findall(r"(?m)^graph (\S+) (\S+)", text)}
        return coupled({name: file.parent / fmu for name, fmu in named}, joins, **keys)

    root /= "MasterSim/data/tests/linux64"
    yield Case(
        "Lotka-Volterra, 100 s",
        project("Lotka_Volterra_System/LV_Richardson_noiter.msim", duration=100),
        "its equations",
        lambda _: solved(
            lambda x, y: (x * (0.1 - 0.02 * y), y * (0.02 * x - 0.4)),
            {"Prey.x": 10, "Predator.y": 10},
            np.arange(101.0),
        ),
    )
    stem = "Math_003_control_loop/Math003_GaussJacobi_1iters_fixedStep"
    exact = root / "Math_003_control_loop/description/reference_results.d6o"

    def integral(_: Case) -> pd.DataFrame:
        corners = d6o(exact, "x1", "x2", "x3", "Part3.x4")["Part3.x4"]
        times = np.arange(1001) / 100
        return pd.DataFrame({"Part3.x4": np.interp(times, corners.index, corners)}, times)

    yield Case(
        "Math 003 (switching), 10 s",
        project(f"{stem}.msim", duration=10, sample_period=0.01),
        "published solution",
        integral,
        published=mastersim_csv(root / f"{stem}.gcc_linux/results/values.csv")[["Part3.x4"]],
    )
    stem = "DifferentVariableTypes/DifferentVariableTypesFeedThrough"
    values = mastersim_csv(root / f"{stem}.gcc_linux/results/values.csv")
    sent = values.filter(like="Generator.V")
    passed_on = sent.rename(columns=lambda name: name.replace("Generator.V", "FeedThrough.Out"))
    yield Case(
        "Variable types (a string), 20 s",
        project(f"{stem}.msim", duration=20, sample_period=0.5),
        "what was sent",
        lambda _: sent.join(passed_on),
        published=values,
    )


def libcosim(root: Path) -> Iterator[Case]:
    """The truck has the values of its OspSystemStructure.xml."""
    root /= "libcosim/tests/data"
    fmus = {name: root / f"fmi2/quarter_truck/{name.title()}.fmu" for name in ("chassis", "wheel")}
    joins = {"wheel.in_vel": "chassis.velocity", "chassis.force": "wheel.out_spring_damper_f"}
    values = {"solverType": "Euler", "timeStep": 1e-5}
    parameters = {f"{name}.{key}": value for name in fmus for key, value in values.items()}
    yield Case(
        "Quarter truck, 4 s",
        coupled(fmus, joins, duration=4, sample_period=0.01, parameters=parameters),
        *finer(1e-5, "chassis.position", "wheel.position", *joins.values()),
    )
    yield Case(
        "Crane (SSP), 1 s", root / "ssp/demo/SystemStructure.ssd", *finer(6.25e-7), {"duration": 1}
    )


def fan_coil(root: Path) -> Iterator[Case]:
    """With the connections of its 3-model.mm.json."""
    root /= "example-fcu"
    files = {"controller": "FCUController_Standalone", "room": "RoomHeating", "env": "Environment"}
    joins = {
        "controller.RATSP": "env.RAT_OUT",
        "controller.RAT": "room.RAT",
        "room.OAT": "env.OAT_OUT",
        "room.valveopen": "controller.valveOpen",
        "room.fanspeed": "controller.fanSpeed",
    }
    outputs = root / "Multi-models/3-model/Experiment_1/R_2017_06_08-16_56_27_919/outputs.csv"
    published = pd.read_csv(outputs, index_col=0).drop(columns="step-size")
    yield Case(
        "Fan coil unit, 6,800 s",
        coupled(
            {name: root / "FMUs" / f"{file}.fmu" for name, file in files.items()},
            joins,
            duration=6800,
            parameters={"controller.controllerFrequency": 1_000_000_000},
        ),
        *finer(1 / 256),  # the setpoint may step 10 ms before the controller samples it
        published=published.rename(columns=lambda name: name.partition(".")[2]),
    )


def dc_motor(_: Case) -> pd.DataFrame:
    """Its current and its speed, with the values of its description."""
    return solved(
        lambda i, w: ((12 - 0.5 * i - 0.1 * w) / 0.001, (0.1 * i - 0.001 * w - 0.5) / 0.002),
        {"I": 0, "wB": 0},
        np.arange(1001) / 1000,
    )


def omsimulator(root: Path) -> Iterator[Case]:
    """The published values are those that its tests expect."""

    def system(name: str) -> Path:
        return root / "OMSimulator/testsuite/tests/resources" / name / "SystemStructure.ssd"

    def at_end(values: Mapping[str, float]) -> pd.DataFrame:
        return pd.DataFrame(values, [1.0])

    yield Case("DC motor (SSP 2, nested), 1 s", system("dcmotor"), "its equations", dc_motor)
    lengths = {"ECS_HW.pipeA.L": 0.976535328081166, "ECS_HW.pipeC.L": 1.0}
    tight = {f"plant.{x}.tolerance": 1e-8 for x in ("ECS_HW", "Consumer")} | {"duration": 0.05}
    about, converged = finer(1e-5)
    careful = Case("Aircraft with solvers at 10⁻⁸, 0.05 s", system("embrace"), about, None, tight)

    @functools.cache
    def aircraft() -> pd.DataFrame:
        """Held steps pass copies of a temperature on late, which is no error of the first order."""
        trace = converged(careful)
        return trace.assign(**dict.fromkeys(trace.filter(like="TLiquid"), trace["ECS_HW.LHexTout"]))

    yield Case(
        "Aircraft cooling (SSP, a mapping), 1 s",
        careful.scenario,
        about,
        lambda _: aircraft(),
        {"record": [*lengths]},
        at_end(lengths),
    )
    yield replace(careful, reference=lambda _: aircraft())
    expected = at_end({"Gain1.y": 0.0, "Add1.u1": 3.0})
    yield Case(
        "Linear transformation (SSP), 1 s",
        system("LinearTransformation"),
        "arithmetic",
        lambda _: expected.assign(**{"Add1.y": 3.0}),
        published=expected,
    )


def altair(root: Path) -> Iterator[Case]:
    """Single FMUs. The time of the counter's reset is read from its published result."""
    root /= "fmus/Altair-Activate/3.0/export"
    reset = {"inputs.TriggeredClock1": {0: 0, 15.1: 1}}
    for fmu in sorted(root.glob("*/x86_64-linux/*/*.fmu")):
        twin = Path(str(fmu.parent).replace("x86_64-linux", "x86_64-windows"))
        files = (
            folder / x for folder in (fmu.parent, twin) for x in ("output.csv", f"{fmu.stem}.csv")
        )
        results = pd.read_csv(next(one for one in files if one.exists()), index_col=0)
        results = results.rename(columns=lambda name: name.replace("(", "[").replace(")", "]"))
        times = np.unique(results.index.to_numpy().round(9))
        overrides = {
            "duration": times[-1],
            "sample_period": times[times > 0][0],
            **(reset if fmu.stem == "counter_with_reset" else {}),
        }
        if fmu.stem == "periodic_clock":  # its table lacks the jumps, each just after a row
            levels = {0: 8, 5: 6, 10: 8, 15: 6}
            overrides |= {"inputs.level": levels, "signals.input": "level + sin(time)"}
        elif (table := fmu.with_name("input.csv")).exists():
            overrides[f"inputs.{pd.read_csv(table).columns[1]}"] = {
                "csv": table,
                "between": "linear",
            }
        name = f"Altair {fmu.stem} ({fmu.parts[-4].upper()})"
        if fmu.stem.startswith("triggered"):
            yield Case(name, fmu, "none: its ticks are not published", None, overrides)
        else:
            yield Case(name, fmu, "published result", _fixed(results), overrides)


def _fixed(results: pd.DataFrame) -> Callable[[Case], pd.DataFrame]:
    return lambda _: results


def row(case: Case) -> str:
    """A line of the table. Each failure is printed in full."""

    def cell(run: Callable[[], pd.DataFrame], against: Callable[[], pd.DataFrame | None]) -> str:
        try:
            result, reference = run(), against()
            if reference is None:
                return "runs"
            share = error(result, reference)
        except (cosim.InputError, RuntimeError) as failure:
            print(f"{case.name}: {failure}")
            return "refused" if isinstance(failure, cosim.InputError) else "fails"
        return (
            "equal"
            if share < 1e-9
            else f"{np.format_float_positional(100 * share, 2, fractional=False, trim='-')}%"
        )

    reference = functools.cache(lambda: case.reference(case) if case.reference else None)
    held = functools.cache(lambda: case.run(coupling="held"))
    cells = [
        case.name,
        f"{float(cosim.load(case.scenario, overrides=case.overrides).jobs[0].sample_period):g} s",
        case.about_reference,
        cell(case.run, reference),
        cell(held, reference),
        "" if case.published is None else cell(held, lambda: case.published),
    ]
    return f"| {' | '.join(cells)} |\n"


def main() -> None:
    """Print the table, a row at a time."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="Run the systems that have this in their name.")
    parser.add_argument("--write", action="store_true", help="Put the table into the docs.")
    arguments = parser.parse_args()
    if arguments.only and arguments.write:
        parser.error("--write needs the whole table; leave out --only")
    table = HEADER
    print(table, end="")
    for group in (mastersim, libcosim, fan_coil, omsimulator, altair):
        for case in group(arguments.folder.resolve()):
            if arguments.only.casefold() in case.name.casefold():
                table += (line := row(case))
                print(line, end="", flush=True)
    if arguments.write:
        old = re.compile(re.escape(HEADER) + r"(\|.*\n)*")
        PAGE.write_text(old.sub(lambda _: table, PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
