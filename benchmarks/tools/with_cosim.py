"""cosim, through `cosim.run` with its defaults. The time includes all of that call."""

from typing import Any

import numpy as np

import cosim
from benchmarks import episodes, work
from benchmarks.coupling.systems import ROWS, SYSTEMS
from benchmarks.episodes import TASKS, Task
from benchmarks.work import INPUTS, OUTPUTS, STEP, STEPS, Stopwatch, Timed


class Law(work.Law, cosim.Controller):
    """The law as a controller. It works in kelvin, whatever the FMU does."""

    period = STEP
    reads = dict.fromkeys(OUTPUTS[:3], "K abs")
    writes = dict.fromkeys(INPUTS[:3], "K abs")


class SlowerLaw(Law):
    """The same in every tenth step."""

    period = 10 * STEP


CLOSED_LOOP: dict[str, Any] = {
    "controllers": [{"use": f"{__name__}:Law", "name": "law"}],
    "inputs": {name: f"{value} K abs" for name, value in zip(INPUTS[3:], work.HELD, strict=True)},
}


def _run(answer: list[str], **scenario: Any) -> Timed:
    watch = Stopwatch()
    result = cosim.run({"duration": STEPS * STEP, "sample_period": STEP, **scenario})
    trace = result.runs[0].trace
    assert trace and not result.failed, result.failed
    return watch.stop(trace[name][-1] for name in answer)


def controller(fmu: str) -> Timed:
    """A Python controller in every step."""
    return _run(OUTPUTS, plant=fmu, **CLOSED_LOOP)


def slower(fmu: str) -> Timed:
    """A Python controller in every tenth step."""
    controllers = [f"{__name__}:SlowerLaw"]
    return _run(OUTPUTS, plant=fmu, **CLOSED_LOOP | {"controllers": controllers})


def coupled(first: str, second: str) -> Timed:
    """Two FMUs, with their inputs held as the peers hold them."""

    def plant(fmu: str, own: str, other: str) -> dict[str, Any]:
        names = {name: own + name for name in OUTPUTS}
        return {
            "use": fmu,
            "rename": names | {u: other + y for u, y in zip(INPUTS, OUTPUTS[:7], strict=True)},
        }

    plants = {"a": plant(first, "a", "b"), "b": plant(second, "b", "a")}
    return _run([f"a{name}" for name in OUTPUTS], plant=plants, coupling="held")


def table(fmu: str, csv: str) -> Timed:
    """An input table. From the second repeat on it has been parsed, as it has for the peers."""
    return _run(OUTPUTS, plant=fmu, inputs={name: {"csv": csv, "unit": "K abs"} for name in INPUTS})


def sweep(fmu: str) -> Timed:
    """A sweep over the gain."""
    watch = Stopwatch()
    scenario = {
        "plant": fmu,
        "duration": work.SWEEP_STEPS * STEP,
        "sample_period": STEP,
        "metrics": {"last": {"final": "y1"}},
        "sweep": {"controllers.law.options.gain": work.gains()},
    }
    result = cosim.run(scenario | CLOSED_LOOP, jobs=work.SWEEP_WORKERS)
    return watch.stop(run.metrics["last"] or 0.0 for run in result.runs)


class Proportional(cosim.Controller):
    """The feedback of a problem."""

    def __init__(self, problem: str) -> None:
        given = work.PROBLEMS[problem]
        assert given.feedback
        self.period, self._command = given.step, given.feedback.command
        self.reads, self.writes = dict([given.feedback.reads]), dict([given.feedback.writes])

    def step(self, time: float, measured: float) -> tuple[float]:
        """The input."""
        return (self._command(time, measured),)


def exchange(name: str, fmu: str, tolerance: str) -> Timed:
    """Model Exchange."""
    given, watch = work.PROBLEMS[name], Stopwatch()
    plant = {"use": fmu, "kind": "model_exchange", "tolerance": float(tolerance)}
    rest: dict[str, Any] = {"duration": given.steps * given.step, "sample_period": given.step}
    if given.feedback:
        rest["controllers"] = [{"use": f"{__name__}:Proportional", "options": {"problem": name}}]
    (run,) = cosim.run({"plant": plant | {"parameters": given.values}, **rest}).runs
    assert run.trace and not run.error, run.error
    return watch.stop(np.ravel([run.trace[x] for x in given.outputs], "F"))


def system(name: str, algorithm: str, fmus: str, setting: str) -> Timed:
    """Coupled FMUs. The setting is a tolerance; or `fixed`, the fewest steps in a row."""
    given, watch = SYSTEMS[name], Stopwatch()
    scenario = {
        "plant": given.files(fmus),
        "duration": given.duration,
        "sample_period": given.duration / ROWS,
        "coupling": {"tolerance": 0.01 if algorithm == "fixed" else float(setting)},
    }
    if algorithm != "as it comes":
        scenario["step"] = given.duration / ROWS / (int(setting) if algorithm == "fixed" else 1)
    (run,) = cosim.run(scenario).runs
    columns = [run.trace[x][1:] for x in given.signals] if run.trace and not run.error else []
    return watch.stop(np.ravel(columns, "F"))


def _env(way: str, task: Task, fmu: str, period: float, step: float) -> Any:
    """On the heat pump, with its interface: limits, protection and all."""
    first = dict(zip(task.actions, task.start, strict=True))
    scenario = {
        "plant": "co2_heat_pump" if task is episodes.HEAT_PUMP else fmu,
        "duration": task.duration,
        "sample_period": step,
        "inputs": task.held | first,
    }
    return cosim.gym.Env(
        scenario,
        actions=task.actions,
        observations=task.observations,
        period=period,
        reward=f"-abs({task.observations[0]} - {task.aim})",
        in_process=way == "in_process",
    )


def env_step(way: str, task: str, fmu: str, period: str, step: str, kind: str) -> Timed:
    """One step of an episode."""
    env = _env(way, TASKS[task], fmu, float(period), float(step))
    return episodes.steps(env, TASKS[task], float(period), kind)


def env_reset(way: str, task: str, fmu: str) -> Timed:
    """One reset."""
    return episodes.resets(_env(way, TASKS[task], fmu, 1.0, 1.0), TASKS[task])
