"""Small coupled systems as FMUs, from equations that are both C and Python, and their truth."""

import math
import re
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import block_diag, expm
from specimens import specimen
from specimens.catalogue import Port

SIZE = 3
"""The states, inputs and outputs of the linear FMU."""
_RANGE = range(SIZE)
_LINEAR = """
#define AT(matrix, i, j) m->v[i_##matrix##00 + 3 * i + j]
#define OF(vector, i) m->v[i_##vector##0 + i]
static void start(Model *m) { for (int i = 0; i < 3; i++) OF(x, i) = OF(start, i); }

static int rates(Model *m) {
    for (int i = 0; i < 3; i++) {
        OF(der_x, i) = OF(y, i) = 0;
        for (int j = 0; j < 3; j++) {
            OF(der_x, i) += AT(a, i, j) * OF(x, j) + AT(b, i, j) * OF(u, j);
            OF(y, i) += AT(c, i, j) * OF(x, j) + AT(d, i, j) * OF(u, j);
        }
    }
    return OK;
}

/* Exact: the series of (exp(A h) - 1) / A for a short h, which is then doubled. */
static int step(Model *m, double size) {
    double norm = 0, sum[3][3] = {{0}}, grown[3][3], next[3][3];
    int doublings = 0;
    for (int i = 0; i < 9; i++) norm += fabs(m->v[i_a00 + i]);
    for (; norm * size > 0.1; size /= 2) doublings++;
#define EACH for (int i = 0; i < 3; i++) for (int j = 0; j < 3; j++)
#define DOT(left, right) ({ double dot = 0; for (int k = 0; k < 3; k++) dot += left * right; dot; })
    for (int n = 9; n; n--) {
        EACH next[i][j] = size / n * ((i == j) + DOT(AT(a, i, k), sum[k][j]));
        memcpy(sum, next, sizeof sum);
    }
    while (doublings--) {
        EACH grown[i][j] = 2 * (i == j) + DOT(AT(a, i, k), sum[k][j]);
        EACH next[i][j] = DOT(grown[i][k], sum[k][j]);
        memcpy(sum, next, sizeof sum);
    }
    rates(m);
    EACH OF(x, i) += sum[i][j] * OF(der_x, j);
    return OK;
}

static const Equations equations = {.initialise = start, .evaluate = rates, .step = step};
"""


def linear_fmu(direct, kind="co_simulation", **options):
    """x' = A x + B u and y = C x + D u. Only a `direct` one declares that D may be other than 0."""
    inputs = tuple(f"u{i}" for i in _RANGE)
    ports = [
        *(Port(name, "input") for name in inputs),
        *(Port(f"y{i}", "output", needs=inputs * direct) for i in _RANGE),
        *(Port(f"{name}{i}", "local") for name in ("x", "der_x") for i in _RANGE),
        *(Port(f"start{i}", "parameter") for i in _RANGE),
        *(Port(f"{name}{i}{j}", "parameter") for name in "abcd" for i in _RANGE for j in _RANGE),
    ]
    return specimen("linear", kind=kind, ports=ports, equations=_LINEAR, **options)


@dataclass
class Linear:
    """Plants in a ring or a web: input `i` of plant `n` reads the output `wiring[n][i]` of all."""

    matrices: list
    """For each plant, A, B, C and D."""
    starts: np.ndarray
    wiring: list
    kind: str = "co_simulation"
    options: dict = field(default_factory=dict)

    @property
    def names(self):
        return [f"s{n}" for n in range(SIZE * len(self.matrices))]

    def plants(self):
        plants = {}
        for n, (four, start, wiring) in enumerate(
            zip(self.matrices, self.starts, self.wiring, strict=True)
        ):
            parameters = {f"start{i}": float(x) for i, x in enumerate(start)}
            for name, matrix in zip("abcd", four, strict=True):
                parameters |= {f"{name}{i}{j}": float(x) for (i, j), x in np.ndenumerate(matrix)}
            rename = {f"y{i}": f"s{SIZE * n + i}" for i in _RANGE}
            rename |= {f"u{i}": f"s{source}" for i, source in enumerate(wiring)}
            fmu = linear_fmu(bool(four[3].any()), self.kind, **self.options)
            plants[f"p{n}"] = {"use": fmu, "rename": rename, "parameters": parameters}
        return plants

    def whole(self):
        """The matrices from all states to their rates, and to all outputs."""
        a, b, c, d = (block_diag(*each) for each in zip(*self.matrices, strict=True))
        wires = np.eye(len(a))[np.ravel(self.wiring)]
        outputs = np.linalg.solve(np.eye(len(a)) - d @ wires, c)
        return a + b @ wires @ outputs, outputs

    def truth(self, times):
        """At equally spaced times from 0."""
        rates, outputs = self.whole()
        onwards, states = expm(rates * times[1]), [np.ravel(self.starts)]
        for _ in times[1:]:
            states.append(onwards @ states[-1])
        return dict(zip(self.names, outputs @ np.transpose(states), strict=True))


def random_system(seed, *, spread=1.5, direct=0.3, pace=1.0):
    """A stable one whose rates lie within `spread` decades of `pace`. Some plants are `direct`."""
    random = np.random.default_rng(seed)
    while True:
        count, matrices = random.integers(2, 4), []
        for _ in range(count):
            speeds = pace * 10 ** random.uniform(-spread / 2, spread / 2, (SIZE, 1))
            a, b, c, d = random.normal(size=(4, SIZE, SIZE))
            a = (a - a.T) * random.uniform(0, 2) - np.eye(SIZE) * random.uniform(0.1, 1.5)
            matrices.append((speeds * a, speeds * b / 2, c, d / 2 * (random.random() < direct)))
        others = [[x for x in range(SIZE * count) if x // SIZE != n] for n in range(count)]
        wiring = [random.permutation(sources)[:SIZE] for sources in others]
        system = Linear(matrices, random.normal(size=(count, SIZE)), wiring)
        if np.linalg.eigvals(system.whole()[0]).real.max() < 0:
            return system


def block(fmu, reads, writes, step=None, **parameters):
    """A plant's entry for an FMU with the input `u` and the output `y`."""
    return {"use": fmu, "rename": {"u": reads, "y": writes}, "parameters": parameters, "step": step}


def error_of_run(run, truth):
    """The largest of any signal, as a share of its range."""
    return max(np.abs(run.trace[name] - x).max() / np.ptp(x) for name, x in truth.items())


def model(
    inputs="", *, step="", output="", needs=None, kind="co_simulation", options=None, **starts
):
    """An FMU from statements in C, on its variables by name and on `time` and `size`.

    The keywords are its outputs. Those that `output` assigns depend on all inputs.
    """
    inputs = tuple(inputs.split())
    ports = [Port(name, "input") for name in inputs]
    for name, start in starts.items():
        is_direct = re.search(rf"\b{name} =", output) and needs is None
        ports.append(Port(name, "output", start, needs=inputs if is_direct else needs or ()))
    variable = re.compile(rf"\b({'|'.join(port.name for port in ports)})\b")
    step, output = (variable.sub(r"V(\1)", text) for text in (step, output))
    equations = f"""
        static int step(Model *m, double size) {{ double time = m->time; {step}; return OK; }}
        static int output(Model *m) {{ double time = m->time; {output}; return OK; }}
        static const Equations equations = {{.evaluate = output, .step = step}};
    """
    return specimen("model", kind=kind, ports=ports, equations=equations, **(options or {}))


def thermostat_truth(times, tau=20.0, low=19.5, high=20.5, hot=30.0, cold=10.0):
    """A room that starts at `low` with its heater on, which a relay switches at the two levels."""
    heating = tau * math.log((hot - low) / (hot - high))
    phase = times % (heating + tau * math.log((high - cold) / (low - cold)))
    up = hot - (hot - low) * np.exp(-phase / tau)
    return np.where(phase < heating, up, cold + (high - cold) * np.exp(-(phase - heating) / tau))
