from dataclasses import replace

import numpy as np
import pytest
from cosim_controllers.assisted import Bfnn, Fnn, IndependentFnn
from cosim_controllers.networks import KIND
from cosim_controllers.weights_file import SHIPPED, Origin, read_weights, write_weights
from safetensors.numpy import save_file

import cosim
from cosim import Context, InputError, Limits

LIMITS = {
    "compressor_speed": Limits(2000, 7000, 2000, 300, 800),
    "eev1_opening": Limits(70, 130, 90, 6, 25),
    "eev2_opening": Limits(50, 110, 66, 6, 30),
}
WEIGHTS = SHIPPED / f"{KIND}.safetensors"


class Rig:
    """A controller whose networks know that the supply air is at speed / 100."""

    def __init__(self, strategy, limits=LIMITS):
        self.controller = strategy()
        self.controller.forward = lambda inputs: inputs[:, 4:5] / 100
        self.controller.inverse = lambda inputs: np.array([100 * inputs[4], 120.0, 60.0])
        self.controller.start(Context(limits, note=lambda _: None))

    def step(self, supply, setpoint, speed, airflow=300, pressure=8.5):
        measured = (pressure, 0.88 * pressure, 90, speed, 100, 80, -10, -10, 3, airflow)
        return self.controller.step(0, supply, setpoint, *measured)


def test_fnn_searches_around_the_previous_command_and_bfnn_around_the_inverse():
    # The search reaches 600 rpm from its centre, the first update 800; feedback adds 300.
    assert Rig(Fnn).step(30, 45, 3000) == (3900, 100, 80)
    assert Rig(IndependentFnn).step(30, 45, 3000)[0] == Rig(Bfnn).step(30, 45, 3000)[0] == 4100


def test_only_the_first_update_is_a_large_one():
    rig = Rig(Bfnn)
    assert rig.step(44, 45, 3000)[0] == 3800 + 100
    assert rig.step(44, 45, 3800)[0] == 4100 + 100


def test_the_search_keeps_to_the_plants_own_range():
    limits = LIMITS | {"compressor_speed": replace(LIMITS["compressor_speed"], max=3500)}
    assert Rig(Bfnn, limits).step(45, 45, 3000)[0] == 3500


def test_no_valve_closes_at_high_pressure():
    assert Rig(Bfnn).step(40, 40, 4000, pressure=8.7)[2] < 80
    assert Rig(Bfnn).step(40, 40, 4000, pressure=8.9)[2] == 80


@pytest.mark.parametrize("strategy", [Fnn, Bfnn])
def test_feedback_accumulates_after_the_search_and_a_jump_starts_another(strategy):
    rig = Rig(strategy)
    assert rig.step(40, 40, 4000)[0] == 4000
    assert rig.step(39, 40, 4000)[0] == 4100
    assert rig.step(39, 40, 4100)[0] == 4200
    assert rig.step(40, 40, 4300, airflow=400)[0] == 4000


def test_a_drifting_setpoint_and_airflow_start_no_search():
    rig = Rig(Bfnn)
    rig.step(40, 40, 4000)
    for cycle in range(1, 30):
        setpoint = 40 + 0.2 * cycle
        assert rig.step(setpoint, setpoint, 4000, airflow=300 + 5 * cycle) == (4000, 100, 80)


def test_the_forward_check_withholds_a_correction_that_would_overshoot():
    rig = Rig(Fnn)
    rig.step(38, 40, 4000)
    assert rig.step(38.5, 40, 4000)[0] == 4100
    assert rig.step(39, 40, 4100)[0] == 4100
    assert rig.step(39, 40, 4100)[0] == 4200  # the air has stopped warming: the network is wrong


def test_the_ablation_differs_from_bfnn_by_its_networks_alone():
    row = np.array([-10.0, -10.0, 3.0, 400.0, 4500.0, 115.0, 90.0])
    assert Fnn().forward(row) == IndependentFnn().forward(row) != Bfnn().forward(row)


def test_shipped_weights_come_from_the_shipped_plant():
    _, origin = read_weights(WEIGHTS, KIND)
    assert origin.plant_hash == cosim.describe_plant("co2_heat_pump").hash


def test_weights_survive_the_file_whatever_their_layout(tmp_path):
    transposed = np.arange(6.0).reshape(2, 3).T
    write_weights(tmp_path / "w", "test", {"a": transposed}, Origin("rig", "abc"))
    tensors, origin = read_weights(tmp_path / "w", "test")
    assert np.array_equal(tensors["a"], transposed)
    assert origin == Origin("rig", "abc")


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: path.write_bytes(WEIGHTS.read_bytes()[:5000]), "cannot be read"),
        (lambda path: save_file({"a": np.ones(1)}, path), "not weights of the kind"),
        (lambda path: save_file({}, path, {"kind": KIND, "format": "9"}), "format 9 is unknown"),
        (lambda path: write_weights(path, KIND, {"a": np.array([np.nan])}, Origin("")), "finite"),
    ],
)
def test_bad_weights_are_refused_before_the_run(tmp_path, write, cause):
    write(tmp_path / "w.safetensors")
    entry = {"use": "bfnn", "options": {"weights": str(tmp_path / "w.safetensors")}}
    with pytest.raises(InputError, match=cause):
        cosim.load("cold_start_-20", overrides={"controllers": [entry], "expect": None})
