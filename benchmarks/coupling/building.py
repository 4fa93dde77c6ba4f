"""A system as FMUs, and its true solution."""

import importlib
import math
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_ivp

from benchmarks.coupling.systems import ROWS, Part, System
from benchmarks.fixtures import specimens

_EQUATIONS = """
static int rates(Model *m) {{
    double time = m->time;
    {assignments}
    return OK;
}}

static int step(Model *m, double size) {{
    static const double reach[] = {{0, 0.5, 0.5, 1}}, weight[] = {{1, 2, 2, 1}};
    int count = (int)ceil(size / {inner_step});
    double begin = m->time, h = size / count;
    for (int n = 0; n < count; n++) {{
        double x[STATES], sum[STATES] = {{0}};
        for (int i = 0; i < STATES; i++) x[i] = m->v[states[i]];
        for (int stage = 0; stage < 4; stage++) {{
            m->time = begin + h * (n + reach[stage]);
            for (int i = 0; i < STATES && stage; i++)
                m->v[states[i]] = x[i] + h * reach[stage] * m->v[derivatives[i]];
            rates(m);
            for (int i = 0; i < STATES; i++) sum[i] += weight[stage] * m->v[derivatives[i]];
        }}
        for (int i = 0; i < STATES; i++) m->v[states[i]] = x[i] + h * sum[i] / 6;
    }}
    return OK;
}}

static const Equations equations = {{.evaluate = rates, .step = step}};
"""


def fmus(system: System, *, rollback: bool = False) -> list[Path]:
    """One for each part. They hold their inputs, and unless asked cannot save their state."""
    return [_fmu(name, one, system.inner_step, rollback) for name, one in system.parts.items()]


def _fmu(name: str, part: Part, inner_step: float, rollback: bool) -> Path:
    port = importlib.import_module(f"{specimens().__name__}.catalogue").Port
    formulas = {**part.outputs, **{f"der_{x}": rate for x, rate in part.rates.items()}}
    ports = [
        *(port(x, "input") for x in part.inputs),
        *(port(x, "output", start) for x, start in part.starts.items()),
        *(
            port(x, "output", needs=tuple(u for u in part.inputs if u in formula))
            for x, formula in part.outputs.items()
        ),
        *(port(f"der_{x}", "local") for x in part.starts),
    ]
    variable = re.compile(rf"\b({'|'.join(one.name for one in ports)})\b")
    assignments = variable.sub(r"V(\1)", "".join(f"{x} = {y};" for x, y in formulas.items()))
    built = specimens().specimen(
        name,
        ports=ports,
        equations=_EQUATIONS.format(assignments=assignments, inner_step=inner_step),
        capabilities={"canGetAndSetFMUstate": str(rollback).lower()},
        flags=["-DTOLERANT", *["-DSAVING"] * rollback],
    )
    return Path(built)


def truth(system: System) -> NDArray[np.float64]:
    """The coupled signals at each row, from one solver for all equations."""
    parts = system.parts.values()
    starts = {x: start for one in parts for x, start in one.starts.items()}
    outputs = {x: compile(y, x, "eval") for one in parts for x, y in one.outputs.items()}
    rates = [compile(one.rates[x], x, "eval") for one in parts for x in one.starts]

    def values(time: float, state: NDArray[np.float64]) -> dict[str, float]:
        known = {**vars(math), "time": time, **dict(zip(starts, state, strict=True))}
        return known | {x: eval(formula, known) for x, formula in outputs.items()}

    def slopes(time: float, state: NDArray[np.float64]) -> list[float]:
        known = values(time, state)
        return [eval(rate, known) for rate in rates]

    times = np.linspace(0, system.duration, ROWS + 1)
    span = 0, system.duration
    solved = solve_ivp(slopes, span, [*starts.values()], "DOP853", times, rtol=1e-10, atol=1e-12)
    rows = map(values, solved.t, solved.y.T)
    return np.array([[row[signal] for signal in system.signals] for row in rows])
