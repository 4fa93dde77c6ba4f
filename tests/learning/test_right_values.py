"""Rewards, observations and verdicts of an environment, against values that are worked out."""

import itertools
import math
import random
import warnings

import gymnasium
import pytest
from running import controller
from specimens import specimen

import cosim

KNOWN = {"power": "500 W", "speed": "3000 rpm", "share": "20 %", "fan": "0.1 kW"}


def scenario(**keys):
    """y' = u, for five steps of 2 s."""
    return {"plant": specimen("integrator"), "duration": 10, **keys}


def environment(given, **arguments):
    usual = {"actions": {"u": (-1, 1)}, "observations": ["y"], "period": 2, "reward": "-abs(y)"}
    return cosim.gym.Env(given, **{**usual, "in_process": True, **arguments})


def first_reward(reward):
    with environment(scenario(inputs=KNOWN), observations=[*KNOWN], reward=reward) as env:
        env.reset()
        return env.step([0.0])[1]


def episode(env, policy=lambda *_: 1.0):
    """What the agent saw before each step, and the last step."""
    seen, step = [], (env.reset(options={"seed": 0})[0], 0, False, False, {})
    while not any(step[2:4]):
        seen.append(step[0].tolist())
        step = env.step([policy(*step[0])])
    return seen, step


@pytest.mark.parametrize(
    ("factors", "value"),
    [
        (["* power", "/ 1 kW", "* 10 %"], 0.05),
        (["* power", "/ 1 kW", "* share"], 0.1),
        (["* power", "* 10 %"], 50),
        (["* power", "* share"], 100),
        (["* power", "* power", "/ 1 kW"], 250),
        (["* speed", "/ 100 Hz"], 0.5),
    ],
)
def test_a_reward_does_not_depend_on_the_order_of_its_factors(factors, value):
    for order in itertools.permutations(factors):
        if order[0].startswith("*"):
            assert first_reward("-" + " ".join(order)[2:]) == pytest.approx(-value), order


@pytest.mark.parametrize("reward", ["share + power / 1 kW", "power / 1 kW + share"])
def test_nor_on_that_of_its_terms(reward):
    assert first_reward(reward) == pytest.approx(0.7)


@pytest.mark.parametrize("reward", ["fan + power + 1 W", "speed^2 * power / 1 kW"])
def test_a_reward_whose_unit_is_open_is_refused(reward):
    with pytest.raises(cosim.InputError, match=r"reward: .*divide each term by its whole scale"):
        first_reward(reward)


@pytest.mark.parametrize(
    ("formula", "value", "above"),
    [("power / 1 kW * 10 %", 0.05, 0.06), ("speed / 100 Hz", 0.5, 0.6), ("power * 10 %", 50, 60)],
)
def test_signals_readings_and_conditions_agree_with_rewards(formula, value, above):
    within = f"{formula} < {above} and {formula} > {value * 0.9} and time >= 3 s"
    signals = {"it": formula, **{f"{name}_too": name for name in KNOWN}}
    given = scenario(inputs={**KNOWN, "u": 0}, signals=signals)
    with cosim.Simulation(given, in_process=True) as simulation:
        assert [simulation["it"], simulation[formula]] == pytest.approx([value] * 2)
        assert simulation.advance(until=within) and simulation.time == 3
    (run,) = cosim.run(
        {**given, "triggers": [{"when": within, "stop": True}]}, in_process=True
    ).runs
    assert run.stopped.time == 3


@pytest.mark.parametrize("reward", ["-cap / 1 kW", lambda signals: -signals["cap"]])
def test_all_cases_are_in_the_units_of_the_first(reward):
    given = scenario(inputs={"cap": "1 kW"}, sweep={"inputs.cap": ["1 kW", "2000 W"]})
    with environment(given, observations={"cap": ("0 W", "5000 W")}, reward=reward) as env:
        for case, cap in enumerate([1, 2]):
            assert env.reset(options={"case": case})[0] == cap
            assert env.step([0.0])[:2] == (cap, -cap)


def test_cases_that_cannot_be_converted_are_refused():
    formulas = [{"formula": "cap", "unit": "kW"}, "2 + 0 * u"]
    given = scenario(
        inputs={"cap": "1 kW"}, signals={"kept": "cap"}, sweep={"signals.limit": formulas}
    )
    with pytest.raises(cosim.InputError, match="give all of its values in one unit"):
        environment(given, observations=["limit"])


def test_an_episode_that_leaves_its_range_has_failed_and_has_no_metrics():
    given = scenario(metrics={"last": {"final": "y"}})
    with environment(given, observations={"y": (-5, 5)}, failure_reward=-9, metrics=True) as env:
        info, run = episode(env)[1][-1], env.finish()
        assert (run.status, run.error, run.metrics) == ("failed", info["error"], {})
        assert run.trace.partial and math.isnan(info["metrics"]["last"])
        assert episode(env, lambda _: 0.25)[1][-1]["metrics"]["last"] == 2.5
        assert env.finish().status == "ok"


@pytest.mark.parametrize("reward", ["1 / (y - 2)", lambda _: math.inf, lambda x: int("no")])
def test_so_has_one_whose_reward_cannot_be_computed(reward):
    with environment(scenario(), reward=reward) as env:
        with pytest.raises(ValueError, match=r"reward|literal"):
            episode(env)
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step([0.0])
        assert env.finish().status == "failed" and "at 2 s" in env.finish().error


class Outer(cosim.Controller):
    """It has a state, draws numbers, and reads what the agent writes."""

    reads, writes = {"y": "1", "u": "1"}, {"target": "1"}

    def __init__(self, period: float):
        self.period, self.count = period, 0

    def step(self, time, y, u):
        self.count += 1
        return (self.count - y / 2 + u + random.random(),)


@pytest.mark.parametrize(
    "keys",
    [
        {"always": [{"use": Outer, "options": {"period": 1}}]},
        {"always": [{"use": Outer, "options": {"period": 3}}]},
        {"inputs": {"target": 3}, "sensors": {"u": {"lag": "2 s"}}},
        {"inputs": {"target": {"0 s": 1, "4 s": 3}}, "sensors": {"u": {"delay": "2 s"}}},
    ],
)
def test_the_agent_sees_what_a_controller_in_its_place_reads(keys):
    read = []

    def policy(y, target, u):
        return math.tanh(target - y + u)

    def step(_time, *values):
        read.append([*values])
        return (policy(*values),)

    names = dict.fromkeys(["y", "target", "u"], "1")
    with environment(scenario(**keys), observations=[*names], reward="target") as env:
        (seen, last), stepped = episode(env, policy), env.finish()
    law = controller(step, 2.0, names, {"u": "1"})
    (run,) = cosim.run(scenario(**keys, seed=0), controllers=law, in_process=True).runs
    assert [*seen, last[0].tolist()] == read
    assert last[1] == run.trace["target"][-1]
    assert stepped.trace["y"].tolist() == run.trace["y"].tolist()
    assert stepped.trace["u"][:-1].tolist() == run.trace["u"][:-1].tolist()


def test_a_warm_up_that_nothing_drives_is_told_and_one_that_the_policy_drives_gives_its_run():
    law = controller(lambda _, y: ((3 - y) / 4,), 2.0, {"y": "1"}, {"u": "1"})
    given = scenario(warm_up=4, controllers=[{"use": law, "name": "law"}], inputs={"u": 0})
    with pytest.warns(UserWarning, match="no controller drives the warm-up.*one of law"):
        environment(given)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert environment(given, controller="open_loop").reset()[0] == 0
        with environment(given, controller="law") as env:
            episode(env, lambda y: (3 - y) / 4)
            stepped = env.finish().trace["y"].tolist()
    assert stepped[0] == 2.25
    assert (
        stepped
        == cosim.run(scenario(warm_up=4), controllers=law, in_process=True)
        .runs[0]
        .trace["y"]
        .tolist()
    )


@pytest.mark.parametrize(("when", "steps", "y"), [("y >= 0", 1, 0), ("y >= 10", 5, 10)])
def test_a_stop_at_the_very_start_or_end_terminates(when, steps, y):
    with environment(scenario(triggers=[{"when": when, "stop": True}]), metrics=True) as env:
        seen, last = episode(env)
    assert (len(seen), *last[:4]) == (steps, y, -y, True, False)


def test_an_input_may_serve_only_the_reward():
    with environment(scenario(inputs={"target": 5}), reward="y - target") as env:
        assert episode(env)[1][1] == 5
    with pytest.raises(cosim.InputError, match="no signal 'targt'"):
        environment(scenario(inputs={"targt": 5}), reward="y - target")


def test_an_action_is_held_to_its_stated_range():
    with environment(scenario()) as env:
        env.reset()
        assert [env.step([x])[0][0] for x in (50, -0.5, -7.0)] == [2, 1, -1]


@pytest.mark.parametrize("argument", ["actions", "observations"])
def test_a_set_is_refused(argument):
    with pytest.raises(cosim.InputError, match=f"{argument} cannot be a set"):
        environment(scenario(), **{argument: {"u"}})
