"""cosim.gym.Env, on small FMUs whose answers are known, and on the heat pump."""

import math
import pickle
import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from running import controller
from specimens import Fault, specimen

import cosim

SPEED, SUPPLY = "compressor_speed", "supply_temperature"
NOISY_SWEEP = {
    "sensors": {"y": {"noise": 0.1}},
    "sweep": {"parameters.y_start": [0, 10, 20]},
}


def integrator(keys=(), **arguments):
    """y' = u, for five steps of 2 s."""
    scenario = {"plant": specimen("integrator"), "duration": 10, **dict(keys)}
    usual = {"actions": {"u": (-1, 1)}, "observations": ["y"], "period": 2, "reward": "-abs(y)"}
    return cosim.gym.Env(scenario, **{**usual, "in_process": True, **arguments})


def faulty(fault, **arguments):
    """It fails in its third step."""
    keys = {"plant": specimen("faulty"), "parameters": {"fault": int(fault)}, "timeout": 1}
    return integrator(keys, **arguments)


def heat_pump(scenario="cold_start_-20", **arguments):
    usual = {"actions": [SPEED], "observations": [SUPPLY], "period": "10 s", "in_process": True}
    reward = "-abs(supply_temperature - supply_setpoint)"
    return cosim.gym.Env(scenario, **{**usual, "reward": reward, **arguments})


def episode(env, action=1.0, **reset):
    """Each step's observation, reward, terminated, truncated and info."""
    env.reset(**reset)
    steps = [env.step(np.array([action]))]
    while not any(steps[-1][2:4]):
        steps.append(env.step(np.array([action])))
    return [(seen.tolist(), *rest) for seen, *rest in steps]


@pytest.mark.parametrize("in_process", [True, False])
def test_a_step_holds_the_action_and_the_end_truncates(in_process):
    with integrator({"duration": 5}, observations=["time", "y"], in_process=in_process) as env:
        assert episode(env, 0.5) == [
            ([2, 1], -1, False, False, {}),
            ([4, 2], -2, False, False, {}),
            ([5, 2.5], -2.5, False, True, {}),
        ]
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step([0.0])
        assert env.finish().trace["y"].tolist() == [0, 0.5, 1, 1.5, 2, 2.5]


def test_a_trigger_s_stop_terminates_within_the_step():
    with integrator({"triggers": [{"when": "y >= 3", "stop": True}]}) as env:
        assert episode(env)[1:] == [([3], -3, True, False, {})]


@pytest.mark.parametrize(
    "reward", ["y + time / 1 s", lambda signals: signals["y"] + signals["time"]]
)
def test_the_agent_sees_the_sensor_and_the_reward_the_truth(reward):
    with integrator({"sensors": {"y": {"bias": 100}}}, reward=reward) as env:
        assert episode(env)[0][:2] == ([102], 4)


def test_a_seed_fixes_the_stream_of_cases_and_noise():
    with integrator(NOISY_SWEEP) as env, integrator(NOISY_SWEEP, in_process=False) as other:
        first, second = (
            [episode(one, seed=3)] + [episode(one) for _ in range(11)] for one in (env, other)
        )
        assert first == second
        assert {steps[0][1] for steps in first} == {-2, -12, -22}
        assert len({steps[0][0][0] for steps in first}) == 12
        assert episode(env, seed=4) != first[0]


def test_an_episode_can_be_repeated_from_its_info():
    with integrator(NOISY_SWEEP) as env:
        seen, info = env.reset(seed=1)
        assert seen == pytest.approx(env.scenario.cases[info["case"]]["parameters.y_start"], abs=1)
        assert env.reset(seed=2, options=info)[0] == seen
        for options, complaint in [({"case": 3}, "0 to 2"), ({"cas": 0}, "did you mean 'case'")]:
            with pytest.raises(cosim.InputError, match=complaint):
                env.reset(options=options)


def test_a_swept_seed_is_kept():
    with integrator({"sweep": {"seed": [7, 8]}}) as env:
        assert {env.reset(seed=n)[1]["seed"] for n in range(8)} == {7, 8}


@pytest.mark.parametrize(
    ("fault", "in_process"),
    [(Fault.ERROR, True), (Fault.NAN, True), (Fault.NAN, False), (Fault.SEGFAULT, False)],
)
def test_a_failure_ends_the_episode_and_is_charged_for_the_lost_steps(fault, in_process):
    with faulty(fault, in_process=in_process, failure_reward=-100, metrics=True) as env:
        for _ in range(2):
            *_, (seen, reward, terminated, truncated, info) = episode(env)
            assert (seen, reward, terminated, truncated) == ([4], -300, True, False)
            assert "faulty" in info["error"]
            assert env.finish().status == "failed"


def test_a_failure_without_a_price_costs_the_worst_reward_and_warns():
    with faulty(Fault.ERROR) as env, pytest.warns(RuntimeWarning, match="failure_reward"):
        assert [step[1] for step in episode(env)] == [-2, -4, -12]


def test_a_failure_in_the_warm_up_raises_and_the_next_reset_works():
    keys = {"plant": specimen("faulty"), "warm_up": 8, "sweep": {"parameters.fault": [4, 0]}}
    with integrator(keys, controller="open_loop") as env:
        with pytest.raises(cosim.SimulationError, match="in the warm-up"):
            env.reset(options={"case": 0})
        assert len(episode(env, options={"case": 1})) == 5


def test_leaving_a_stated_range_fails_instead_of_being_clipped():
    with integrator(observations={"y": (-5, 5)}, failure_reward=-10) as env:
        seen, reward, terminated, _, info = episode(env)[-1]
    assert (seen, reward, terminated) == ([4], -30, True)
    assert info["error"] == "y is 6 at 6 s, outside its stated range of -5 to 5"


@pytest.mark.parametrize("in_process", [True, False])
@pytest.mark.parametrize("action", [[math.nan], [math.inf], [1.0, 2.0], [], 1.0, [[1.0]]])
def test_a_bad_action_raises(action, in_process):
    with integrator(in_process=in_process) as env:
        env.reset()
        with pytest.raises(ValueError, match="one finite number for each of u"):
            env.step(np.array(action))


@pytest.mark.parametrize("reward", ["1 / (y - 2)", lambda signals: math.nan])
def test_a_reward_that_is_no_number_raises(reward):
    with integrator(reward=reward) as env, pytest.raises(ValueError, match=r"reward.* at 2 s"):
        episode(env)


def test_environments_on_one_fmu_share_no_state():
    keys = {"plant": specimen("global_state")}
    with integrator(keys) as one, integrator(keys) as other:
        for _ in range(2):
            one.reset(), other.reset()
            seen = [(one.step([1.0])[0][0], other.step([-0.5])[0][0]) for _ in range(2)]
            assert seen == [(2, -1), (4, -2)]


def test_spaces_come_from_limits_and_the_interface():
    env = heat_pump(
        actions={SPEED: None, "airflow": None, "eev1_opening": (80, "100 steps")},
        observations={SPEED: None, "supply_setpoint": None, SUPPLY: None, "time": None, "discharge_pressure": ("0 bar", "120 bar")},
        overrides={"sensors.supply_setpoint.noise": "1 K"},
    )  # fmt: skip
    assert env.action_space.low.tolist() == [2000, 0, 80]
    assert env.action_space.high.tolist() == [7000, 2000, 100]
    assert env.observation_space.low.tolist() == [0, -math.inf, -math.inf, 0, 0]
    assert env.observation_space.high.tolist() == [7000, math.inf, math.inf, 1800, 12]


def test_limits_apply_and_a_range_can_reach_the_off_position():
    with heat_pump(actions={SPEED: (-1000, 7000)}, observations=[SPEED]) as env:
        env.reset()
        assert [env.step([x])[0][0] for x in (7000.0, 7000.0, -500.0)] == [2800, 3100, 0]


def test_an_input_is_held_to_its_interface_s_range():
    with heat_pump(actions="supply_setpoint", observations="supply_setpoint") as env:
        assert env.reset()[0] == 40
        assert [env.step([x])[0][0] for x in (45.0, 90.001, -99.0)] == [45, 90, -30]
        assert list(env.finish().settling["settling_time"]) == [0]  # its actions are no events


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"reward": "compressor_power + supply_temperature"}, "reward: "),
        ({"reward": "-compresor_power"}, "reward: .*did you mean 'compressor_power'"),
        ({"reward": 1}, "reward: .*a formula, or a function"),
        ({"observations": ["suply_temperature"]}, "observations: .*did you mean"),
        ({"observations": {SUPPLY: (60, 0)}}, "lower end first"),
        ({"observations": {SUPPLY: "60 degC"}}, "give a pair"),
        ({"actions": [SUPPLY]}, f"^actions: .*{SUPPLY}"),
        ({"observations": ["moving_cop"]}, "a running episode has no such signal"),
        ({"actions": [SPEED, SPEED]}, "each of them once"),
        ({"actions": []}, "actions cannot be"),
        ({"failure_reward": -math.inf}, "finite"),
    ],
)
def test_bad_arguments_are_refused(arguments, complaint):
    with pytest.raises(cosim.InputError, match=complaint):
        heat_pump(**arguments)


def test_an_action_without_a_range_is_refused():
    with pytest.raises(cosim.InputError, match=r"actions=\{'u': \(low, high\)\}"):
        integrator(actions="u")


def test_a_policy_gives_the_same_run_as_a_controller():
    def policy(_time, supply):
        return (2500 + 300 * (40 - supply),)

    overrides = {"duration": "5 min", "sensors.supply_temperature.noise": "0.2 K"}
    with heat_pump(overrides=overrides, metrics=True) as env:
        (seen, start), ended = env.reset(seed=0), False
        while not ended:
            seen, _, _, ended, info = env.step(policy(None, *seen))
        stepped = env.finish()
    law = controller(policy, 10.0, {SUPPLY: "degC"}, {SPEED: "rpm"})
    overrides["seed"] = start["seed"]
    (run,) = cosim.run("cold_start_-20", controllers=law, overrides=overrides, in_process=True).runs
    assert stepped.trace[SUPPLY].tolist() == run.trace[SUPPLY].tolist()
    assert info["metrics"]["energy"] == run.metrics["energy"]
    assert run.metrics["settling_time"] is None and math.isnan(info["metrics"]["settling_time"])


def test_derived_signals_serve_rewards_and_observations():
    first = []
    for reward in ("pmv", lambda signals: signals["pmv"]):
        with heat_pump("cabin_cold_start_-20", observations="pmv", reward=reward) as env:
            env.reset()
            seen, paid, *_ = env.step([3000.0])
            first += [*seen, paid, env.finish().trace["pmv"][-1]]
    assert first == pytest.approx([first[-1]] * 6)


def test_a_controller_drives_the_warm_up():
    with heat_pump("airflow_step", controller="pi") as env:
        assert env.reset()[0] == pytest.approx(40, abs=0.1)


def test_check_env_has_nothing_to_say_once_ranges_are_known():
    with integrator(NOISY_SWEEP, observations={"y": (-99, 99)}) as env, warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env)


def test_check_env_on_the_heat_pump_only_advises_on_ranges():
    with heat_pump(in_process=False) as env, pytest.warns(UserWarning) as caught:
        check_env(env)
    assert all("Box" in str(one.message) for one in caught)


def test_make_and_wrappers():
    wrappers = gymnasium.wrappers
    env = gymnasium.make("cosim.gym:cosim/Env-v0", **integrator().spec.kwargs)
    with wrappers.RecordEpisodeStatistics(wrappers.RescaleAction(env, 0.0, 1.0)) as env:
        assert episode(env, 0.25)[-1][-1]["episode"]["r"] == -15


def test_an_environment_pickles_as_its_arguments():
    with integrator() as env:
        steps = episode(env)
        with pickle.loads(pickle.dumps(env)) as copy:
            assert episode(copy) == steps


def test_the_extra_is_named_if_it_is_missing():
    script = "import sys; sys.modules['gymnasium'] = None; import cosim; cosim.gym"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "add the extra 'gym'" in done.stderr
