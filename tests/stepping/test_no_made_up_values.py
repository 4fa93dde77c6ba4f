"""Where a simulation or a trigger could give a plausible number that is wrong."""

import numpy as np
import pytest
from driving import SAVES, assert_same, integrator, run_of, simulation
from running import controller
from specimens import specimen

import cosim

SAVING = {"capabilities": SAVES, "flags": ["-DSAVING=1"]}


class Hoarder(cosim.Controller):
    """Its state is in a closure, and reaches its output only late."""

    period = 1.0
    reads = {"y": "1"}
    writes = {"u": "1"}

    def start(self, context):
        seen = []
        self.count = lambda: seen.append(0) or len(seen)

    def step(self, time, y):
        return (1.0 if self.count() <= 9 else 0.0,)


class Late(cosim.Controller):
    """Its record has no value before 3 s, and nothing gives its command a start."""

    period = 1.0
    writes = {"wanted": "degC"}
    records = ("mode",)

    def step(self, time):
        self.mode = 1 if time >= 3 else None
        return (40.0,)


def test_restoring_covers_a_state_in_a_closure():
    scenario = integrator(plant=specimen("integrator", **SAVING), inputs={}, duration=12)
    with simulation(scenario, controller=Hoarder) as live:
        mark = live.advance(4) and live.save()
        live.advance(2)
        live.restore(mark)
        live.advance()
        assert live.finish().trace["y"][-1] == 9


@pytest.mark.parametrize("in_process", [True, False])
def test_restoring_covers_a_state_in_a_module(tmp_path, in_process):
    (tmp_path / "law.py").write_text(
        "import cosim\n"
        "seen = []\n"
        "class Law(cosim.Controller):\n"
        "    period, writes = 1.0, {'u': '1'}\n"
        "    def step(self, time):\n"
        "        seen.append(time)\n"
        "        return (float(len(seen) <= 9),)\n"
    )
    scenario = integrator(plant=specimen("integrator", **SAVING), inputs={}, duration=12)
    use = f"{tmp_path / 'law.py'}:Law"
    with cosim.Simulation(scenario, controller=use, in_process=in_process) as live:
        mark = live.advance(4) and live.save()
        live.advance(2)
        live.restore(mark)
        live.advance()
        assert live.finish().trace["y"][-1] == 9


def test_an_interfaces_formula_is_not_dropped_in_silence():
    keys = {"writes": ["inlet_temperature"]}
    with pytest.raises(cosim.InputError, match=r"inlet_temperature is computed.*'inputs\.inlet"):
        simulation("cabin_cold_start_-20", **keys)
    first = {"inputs.inlet_temperature": 5}
    with simulation("cabin_cold_start_-20", overrides=first, **keys) as live:
        assert live["inlet_temperature"] == 5


def test_a_default_that_follows_a_formula_is_not_dropped_in_silence():
    scenario = {
        "plant": "co2_heat_pump",
        "duration": 10,
        "inputs": {"airflow": 300, "vehicle_speed": 50, "supply_setpoint": 40, "cold": "-9 degC"},
        "signals": {"ambient_temperature": "cold + 1 K"},
    }
    with pytest.raises(cosim.InputError, match="inlet_temperature follows ambient_temperature"):
        simulation(scenario, writes=["inlet_temperature"])


def test_a_command_without_a_first_value_has_to_be_written():
    scenario = integrator(signals={"copy": "wanted"})
    with simulation(scenario, controller=Late, writes=["wanted"]) as live:
        mark = live.save()
        with pytest.warns(UserWarning, match="wanted has no value"):
            live["wanted"]
        live["wanted"] = 30
        assert live.advance(until="wanted < 35 degC")
        assert (live.time, live["wanted"]) == (0, 30)
        live.restore(mark)
        for use in (live.advance, live.finish):
            with pytest.raises(cosim.InputError, match="nothing gives wanted a first value"):
                use()
    with simulation(scenario | {"warm_up": 2}, controller=Late, writes=["wanted"]) as live:
        assert live.advance(1) and live["wanted"] == 40


def test_a_warm_up_needs_a_value_for_each_command():
    follower = controller(lambda time, wanted: (wanted,), reads={"wanted": "1"})
    with pytest.raises(cosim.InputError, match="wanted would have no value in the warm-up"):
        simulation(integrator(inputs={}, warm_up=2), controller=follower, writes=["wanted"])


@pytest.mark.parametrize(
    ("condition", "time"),
    [
        ("mode != 1", None),
        ("mode != 2", 4),
        ("not mode == 2", 4),
        ("not (mode == 2 or y > 100)", 4),
        ("not (mode == 1 and y < 1.5)", 2),
        ("mode == 2 or y > 1.5", 2),
        ("mode", 4),
        ("max(0, mode) == 0", None),
        ("wanted < 10 degC", None),
        ("copy < 10 degC", None),
        ("wanted > 10 degC", 1),
    ],
)
def test_what_has_no_value_yet_meets_no_condition(condition, time):
    scenario = integrator(signals={"copy": "wanted"})
    triggers = [{"when": condition, "stop": True}]
    run = run_of(scenario | {"triggers": triggers}, controllers=[Late])
    assert [firing.time for firing in run.firings] == ([] if time is None else [time])
    with simulation(scenario, controller=Late) as live:
        assert live.advance(9, until=condition) == (time is not None)
        assert live.time == (time or 9)


def test_a_difference_of_pressures_takes_no_offset():
    plant = specimen("lag", units={"u": "bar", "y": "bar"})
    lift = {"formula": "u - low", "unit": "delta_bar"}
    keys = {"inputs": {"u": "5 bar", "low": "2 bar"}, "signals": {"lift": lift}}
    with simulation(integrator(plant=plant, **keys)) as live:
        for text in ("u - low", "lift", "abs(lift)", "max(lift, u - low)"):
            assert live.read(text, "barg") == pytest.approx(3), text
        assert live.read("u", "barg") == pytest.approx(3.98675)
        assert live.read("low + lift", "barg") == pytest.approx(3.98675)
        assert live.advance(0, until="lift > 2.5 barg")


def test_a_few_kelvins_are_not_taken_for_a_temperature():
    plant = specimen("lag", units={"u": "K", "y": "K"})
    with simulation(integrator(plant=plant, inputs={"u": 8}), writes=["u"]) as live:
        for use in (
            lambda: live.read("u", "degC"),
            lambda: live.read("abs(u)", "degC"),
            lambda: live.__setitem__("u", "5 degC"),
        ):
            with pytest.raises(
                (cosim.InputError, cosim.SimulationError), match="u is taken for a temperature"
            ):
                use()
        live["u"] = "9 delta_degF"
        assert live["u"] == 5


def test_a_delay_is_right_between_steps_too():
    sensors = {"y": {"delay": 2}, "other": {"delay": 1.5}}
    scenario = integrator(inputs={"u": 1, "other": {0: 0, 3.2: 7}}, sensors=sensors, duration=6.6)
    scenario["signals"] = {"sum": "y + other"}
    with simulation(scenario, writes=["u"]) as live:
        for piece, expected in ((4.6, (2.6, 0)), (0.1, (2.7, 7))):
            live.advance(piece)
            live["u"] = 1 + piece * 1e-12
            assert live.reader(["y_measured", "other_measured"])() == pytest.approx(expected)
    trace = run_of(scenario).trace
    assert trace["y_measured"] == pytest.approx(np.maximum(trace.time - 2, 0))


def test_an_input_is_not_written_within_a_fixed_step():
    plant = {"use": specimen("integrator"), "step": 2, "fixed_step": True}
    scenario = integrator(plant=plant, step=1)
    with simulation(scenario, writes=["u"]) as live:
        live.advance(3)
        for use in (lambda: live.__setitem__("u", 2), lambda: live.stepper("y")([2])):
            with pytest.raises(cosim.InputError, match="step of 2 s; advance by another 1 s"):
                use()
        live.advance()
        assert_same(live.finish(), run_of(scenario))


def test_a_missing_writer_points_to_the_controllers_that_do_not_run():
    with pytest.raises(cosim.InputError, match="None of the scenario's controllers runs here"):
        simulation("wind_tunnel_1")


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: run_of(integrator(), real_time="2"), "real_time cannot be '2'"),
        (lambda: simulation(writes=5), "writes cannot be"),
        (lambda: simulation(writes=[["u"]]), "writes cannot be"),
        (lambda: simulation(overrides=["seed=1"], duration=5), "overrides cannot be"),
        (lambda: simulation(writes={"u"}), "writes cannot be a set"),
        (lambda: simulation().reader({"u", "y"}), "cannot be a set"),
        (lambda: simulation(period=[1]), "period cannot be"),
        (lambda: simulation(5), "the scenario cannot be 5"),
        (lambda: simulation(plant=[5]), "plant cannot be"),
        (lambda: simulation(plant=5), "plant cannot be"),
        (lambda: simulation().reader(5), "no signal 5"),
        (lambda: simulation().read("y", 5), "5 is not a unit"),
        (lambda: simulation().read("y + y", ["K"]), "is not a unit"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(use, message):
    with pytest.raises(cosim.InputError, match=message):
        use()
