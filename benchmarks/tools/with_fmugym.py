"""fmugym, as it comes and with every hook that its `step` calls written for speed."""

from typing import Any
from unittest import mock

import numpy as np
from fmugym import FMUGym, FMUGymConfig, VarSpace

from benchmarks import episodes
from benchmarks.episodes import TASKS, Task
from benchmarks.work import Timed

TRIP_PRESSURE, TRIP_TEMPERATURE = 9.5, 133.0


class Plain(FMUGym):  # type: ignore[misc]
    """Only what a user has to write: the first values, and the reward."""

    def __init__(self, fmu: str, task: Task, period: float, step: float) -> None:
        self.task, self.aim = task, task.aim
        inputs, outputs = VarSpace("inputs"), VarSpace("outputs")
        for name, (low, high) in task.actions.items():
            inputs.add_var_box(name, low, high)
        for name in task.observations:
            outputs.add_var_box(name, -np.inf, np.inf)
        config = FMUGymConfig(
            fmu, 0.0, task.duration, step, period, inputs, outputs=outputs, random_vars=VarSpace("")
        )
        self.first_values: dict[int, float] = {}
        # It resets the new instance once, which the test FMUs do not support.
        with mock.patch("fmpy.fmi2.FMU2Slave.reset"):
            super().__init__(config)
        values = task.held | dict(zip(task.actions, task.start, strict=True))
        if "ambient_temperature" in values:
            values["start_temperature"] = values["ambient_temperature"] + 273.15
        for variable in self.fmu_description.modelVariables:
            if variable.name in values:
                self.first_values[variable.valueReference] = values[variable.name]
        # It lists both in the FMU's order.
        self.input_dict: dict[str, int] = {name: self.input_dict[name] for name in task.actions}
        self.observation: dict[str, Any] = dict.fromkeys(task.observations)
        self.references = [self.output_dict[name] for name in task.observations]

    def _noisy_init(self) -> dict[int, float]:
        return self.first_values

    def compute_reward(self, observation: Any, _info: Any) -> Any:
        """The distance from the aim, negated."""
        return -abs(observation[0] - self.aim)


class Tuned(Plain):
    """One call reads all outputs, and there is no noise and no check for an early end."""

    def _get_obs(self) -> Any:
        self.values = self.fmu.getReal(self.references)
        return np.array(self.values)

    def _process_action(self, action: Any) -> Any:
        return action.tolist()

    def _process_reward(self, *_: Any) -> Any:
        return -abs(self.values[0] - self.aim)

    def _get_terminated(self) -> tuple[bool, bool]:
        return False, self.time > self.stop_time

    def _get_info(self) -> dict[str, Any]:
        return {}


class Watchful(Tuned):
    """Sees within a period, as cosim does: it keeps the outputs of each step, and tests two."""

    def __init__(self, fmu: str, task: Task, period: float, step: float) -> None:
        super().__init__(fmu, task, period, step)
        outputs = (x for x in self.fmu_description.modelVariables if x.causality == "output")
        self.references += [x.valueReference for x in outputs if x.name not in task.observations]
        self.rows: list[list[float]] = []

    def step(self, action: Any) -> Any:
        """fmugym has no hook between two steps of the FMU, so this replaces its loop."""
        fmu, size = self.fmu, self.dt_sim
        fmu.setReal(self.input_dict.values(), action.tolist())
        for _ in range(round(self.dt_action / size)):
            fmu.doStep(self.time, size)
            self.time += size
            self.rows.append(row := fmu.getReal(self.references))
            if row[1] > TRIP_PRESSURE or row[3] > TRIP_TEMPERATURE:
                raise RuntimeError("the protection would act")
        observation = np.array(row[: len(self.task.observations)])
        return observation, -abs(row[0] - self.aim), False, self.time > self.stop_time, {}


WAYS = {"plain": Plain, "tuned": Tuned, "watchful": Watchful}


def env_step(way: str, task: str, fmu: str, period: str, step: str, kind: str) -> Timed:
    """One step of an episode."""
    env = WAYS[way](fmu, TASKS[task], float(period), float(step))
    return episodes.steps(env, TASKS[task], float(period), kind)


def env_reset(way: str, task: str, fmu: str) -> Timed:
    """One reset."""
    return episodes.resets(WAYS[way](fmu, TASKS[task], 1.0, 1.0), TASKS[task])
