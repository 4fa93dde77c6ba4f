"""A scenario as a Gymnasium environment: each episode is one `Simulation`."""

import functools
import math
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any, NoReturn

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import EzPickle
from numpy import fromiter

from cosim import InputError, Run, Simulation, SimulationError
from cosim.api import load_driven
from cosim.errors import Problems, suggestion
from cosim.gym import cases, rewards, spaces
from cosim.scenario.loader import LoadedScenario
from cosim.trace import Array

ID, ENTRY_POINT = "cosim/Env-v0", "cosim.gym:Env"
SEEDS = 2**31
FLOAT = np.dtype(np.float64)
UNPRICED_FAILURE = (
    "an episode failed (see info['error']), and each lost step was charged its worst reward so "
    "far. Going on might have cost more, so an agent may learn to fail; set failure_reward"
)
IDLE_WARM_UP = (
    "no controller drives the warm-up, so episodes start from the state that idle actuators leave, "
    "and not from that of a run; name a `controller`{}, or accept that with controller='open_loop'"
)

Transition = tuple[Array, float, bool, bool, dict[str, Any]]


class Env(gymnasium.Env[Array, Array], EzPickle):
    """An environment in which each step holds an action for one period.

    Args:
        scenario: As for `cosim.run`. Each episode is one case of its `sweep`.
        actions: The actuators and inputs that the agent sets, in their own units. A mapping gives
            each a range, such as ``("2000 rpm", "5000 rpm")``, or None for its own. An action
            beyond its range is held to it.
        observations: The signals that the agent sees, through their sensors. A mapping gives each
            a range or None; an episode that leaves such a range fails.
        reward: A formula of the true signals at the end of a step, or a function of a dict of them.
        period: The time from one action to the next; by default, the scenario's step.
        failure_reward: The reward for each step that a failure cuts from an episode.
        metrics: Whether the last `info` of an episode holds its metrics.
        controller: Drives the warm-up, and the actuators that are not among the `actions`.
        plant, overrides, in_process: As for `cosim.run`.
        render_mode: Only for Gymnasium's tools, which pass it. Nothing is rendered.
    """

    def __init__(
        self,
        scenario: Any,
        *,
        actions: spaces.Chosen,
        observations: spaces.Chosen,
        reward: rewards.Given,
        period: float | str | None = None,
        failure_reward: float | None = None,
        metrics: bool = False,
        controller: Any = None,
        plant: Any = None,
        overrides: Mapping[str, Any] | None = None,
        in_process: bool = False,
        render_mode: None = None,
    ) -> None:
        arguments = {name: value for name, value in locals().items() if name != "self"}
        EzPickle.__init__(self, **arguments)
        if type(self) is Env:  # a subclass may take other arguments
            self.spec = EnvSpec(ID, ENTRY_POINT, kwargs=arguments)
        written = spaces.by_name(actions, "actions")
        observed = spaces.by_name(observations, "observations")
        self.actions, self.observations = tuple(written), tuple(observed)
        try:
            self.scenario = load_driven(
                scenario,
                plant=plant,
                controller=controller,
                overrides=overrides,
                writes=self.actions,
                reads=self.observations,
                watches=rewards.named_in(reward),
                period=period,
                as_controller=True,
                in_process=in_process,
            )
        except InputError as error:
            raise InputError(*(re.sub("^writes:", "actions:", x) for x in error.args)) from None
        self.period = float(self.scenario.period)
        problems = Problems()
        allowed = spaces.action_ranges(written, self.scenario, problems)
        self.action_space = spaces.box(allowed)
        ranges = spaces.observation_ranges(observed, self.scenario, problems)
        self.observation_space = spaces.box(ranges)
        with problems.at("reward"):
            self._truths, self._reward = rewards.compiled(reward, self.scenario)
        if not (
            failure_reward is None
            or (isinstance(failure_reward, Real) and math.isfinite(failure_reward))
        ):
            problems.add("failure_reward", f"it is {failure_reward!r}; give a finite number")
        problems.raise_any()
        reads = (*self.observations, *self._truths)
        self._converters = cases.converters(self.scenario.jobs, reads, self.actions, problems)
        problems.raise_any()
        if controller is None and _has_idle_warm_up(self.scenario):
            listed = ", ".join(sorted(self.scenario.request.known))
            warnings.warn(IDLE_WARM_UP.format(listed and f" (one of {listed})"), stacklevel=2)

        self._failure_reward, self._metrics, self._in_process = failure_reward, metrics, in_process
        self._count, self._case = len(observed), functools.lru_cache(self.scenario.case)
        self._stated = [
            (position, *ranges[position])
            for position, given in enumerate(observed.values())
            if given is not None
        ]
        self._allowed = [
            (position, *allowed[position])
            for position, given in enumerate(written.values())
            if given is not None
        ]
        self._error: str | None = None
        """Why the episode has failed, where its simulation has not."""
        self._simulation: Simulation | None = None
        self._advance: Callable[[Sequence[float]], tuple[float, ...]] = _refuse_step

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Draw a case and a seed for its noise, and run its warm-up.

        `info` has both, as ``case`` and ``seed``; the same keys in `options` choose them. A failure
        before the first action raises `SimulationError`, since there is nothing to observe.
        """
        super().reset(seed=seed)
        self.close()
        episode = self._drawn(options or {})
        case = self._case(episode["case"]).bind({"seed": episode["seed"]})
        self._simulation = simulation = Simulation(case, in_process=self._in_process)
        reads = [*map(simulation.measured, self.observations), *self._truths]
        self._last, advance = simulation.reader(reads)(), simulation.stepper(reads)
        if simulation.ended:  # a trigger holds already, but only a step can say so
            advance = functools.partial(self._stay, self._last)
        if convert := self._converters.get(episode["case"]):
            self._last, advance = convert(self._last), _chained(advance, convert)
        self._check_ranges(self._last)
        self._duration, self._worst = case.jobs[0].duration, 0.0
        self._may_stop = any(trigger.stops for trigger in case.jobs[0].triggers)
        self._earliest_end = 0.0 if self._may_stop else float(self._duration) - self.period
        with suppress(ArithmeticError, ValueError, SimulationError):  # as for a COP at rest
            self._worst = min(0.0, *self._reward(*self._last[self._count :]))
        self._advance = advance
        return np.array(self._last[: self._count]), episode

    def step(self, action: Array) -> Transition:
        """Hold `action` for one period. The end of the scenario's duration truncates."""
        try:
            command = action.tolist()
        except AttributeError:
            command = action
        try:
            for position, low, high in self._allowed:
                if not low <= command[position] <= high:
                    command = self._held(action)
            values = self._advance(command)
            if self._stated:
                self._check_ranges(values)
        except Exception as error:
            self._check_action(action)  # the agent's fault, which must not pass for the plant's
            if not isinstance(error, SimulationError):
                raise
            return self._failed(error)
        count, self._last = self._count, values
        try:
            reward = float(self._reward(*values[count:])[0])
        except Exception as error:
            cause = self._abandon(f"the reward is undefined at {values[count]:g} s: {error}")
            if not isinstance(error, SimulationError):
                raise
            raise ValueError(cause) from None
        if not self._worst <= reward < math.inf:
            self._note_worst(reward)
        observation = fromiter(values, FLOAT, count)
        if values[count] >= self._earliest_end and self._simulation and self._simulation.ended:
            return self._ended(self._simulation, observation, reward)
        return observation, reward, False, False, {}

    def finish(self) -> Run:
        """End the episode if it has not ended, and give its `Run`, with metrics and trace."""
        if self._simulation is None:
            raise gymnasium.error.ResetNeeded("there is no episode; call reset()")
        self._advance = _refuse_step
        run = self._simulation.finish()
        if self._error is None or run.error:
            return run
        trace = run.trace and replace(run.trace, partial=True)
        return replace(run, error=self._error, trace=trace, metrics={}, settling={}, swings={})

    def close(self) -> None:
        """Drop the episode, and free its FMUs."""
        simulation, self._simulation, self._advance = self._simulation, None, _refuse_step
        self._error = None
        if simulation:
            simulation.close()

    def _drawn(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Both are always drawn, so that options leave the later episodes as they were."""
        jobs = self.scenario.jobs
        drawn = {
            "case": int(self.np_random.integers(len(jobs))),
            "seed": int(self.np_random.integers(SEEDS)),
        }
        for key in options.keys() - drawn.keys():
            raise InputError(f"options: no key {key!r}; {suggestion(key, drawn)}")
        if (case := options.get("case", drawn["case"])) not in range(len(jobs)):
            raise InputError(f"options: no case {case!r}; they go from 0 to {len(jobs) - 1}")
        seed = jobs[int(case)].seed if "seed" in self.scenario.swept else drawn["seed"]
        return {"case": int(case), "seed": options.get("seed", seed)}

    def _check_action(self, action: Array) -> None:
        numbers = np.asarray(action)
        is_numeric = numbers.shape == (len(self.actions),) and numbers.dtype.kind in "biuf"
        if not (is_numeric and np.isfinite(numbers).all()):
            raise ValueError(
                f"the action is {action!r}; "
                f"give one finite number for each of {', '.join(self.actions)}"
            ) from None

    def _held(self, action: Array) -> list[float]:
        """An action, within the ranges that were stated."""
        self._check_action(action)
        command = [*map(float, action)]
        for position, low, high in self._allowed:
            command[position] = min(max(command[position], low), high)
        return command

    def _stay(self, values: cases.Values, command: Any) -> cases.Values:
        self._check_action(command)
        return values

    def _abandon(self, cause: str) -> str:
        """End the episode as a failure."""
        self._error, self._advance = cause, _refuse_step
        return cause

    def _check_ranges(self, values: Sequence[float]) -> None:
        for position, low, high in self._stated:
            if not low <= values[position] <= high:
                cause = (
                    f"{self.observations[position]} is {values[position]:g} at "
                    f"{values[self._count]:g} s, outside its stated range of {low:g} to {high:g}"
                )
                raise SimulationError(self._abandon(cause))

    def _note_worst(self, reward: float) -> None:
        if not math.isfinite(reward):
            time = self._last[self._count]
            cause = f"the reward is {reward} at {time:g} s; it has to be finite"
            raise ValueError(self._abandon(cause))
        self._worst = reward

    def _ended(self, simulation: Simulation, observation: Array, reward: float) -> Transition:
        """The last step of an episode. Only its run tells of a stop at the very end."""
        stopped = simulation.stopped
        if not stopped and self._may_stop:
            stopped = self.finish().stopped is not None
        return observation, reward, stopped, not stopped, self._end({})

    def _failed(self, error: SimulationError) -> Transition:
        """The last step of an episode that failed. It is charged for all steps that are lost."""
        each = self._failure_reward
        if each is None:
            each = self._worst
            warnings.warn(UNPRICED_FAILURE, RuntimeWarning, stacklevel=3)
        left = float(self._duration) - self._last[self._count]
        lost = max(math.ceil(round(left / self.period, 6)), 1)
        info = self._end({"error": str(error)})
        return np.array(self._last[: self._count]), float(each * lost), True, False, info

    def _end(self, info: dict[str, Any]) -> dict[str, Any]:
        self._advance = _refuse_step
        if self._metrics:
            assert self._simulation
            run, names = self.finish(), self._simulation.scenario.jobs[0].metrics
            found = (dict.fromkeys(names) if run.error else run.metrics).items()
            info["metrics"] = {name: math.nan if x is None else float(x) for name, x in found}
        return info


def _has_idle_warm_up(scenario: LoadedScenario) -> bool:
    """Whether a run's warm-up would be driven, and that of an episode is not."""
    request = scenario.request
    if request.roles.chosen != ("open_loop",) or not any(job.warm_up for job in scenario.jobs):
        return False
    scheduled = request.document.data.get("inputs") or ()
    return bool(request.known - {"open_loop"}) or any(x not in scheduled for x in scenario.writes)


def _chained(
    advance: Callable[[Sequence[float]], cases.Values], convert: cases.Converter
) -> Callable[[Sequence[float]], cases.Values]:
    return lambda command: convert(advance(command))


def _refuse_step(_command: Sequence[float]) -> NoReturn:
    raise gymnasium.error.ResetNeeded("no episode is running; call reset()")


gymnasium.register(ID, ENTRY_POINT)
