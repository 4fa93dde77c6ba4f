import numpy as np
import pytest
import torch
from click.testing import CliRunner
from cosim_controllers.networks import FORWARD, INVERSE, KIND, Network, layers_of, propagate
from cosim_controllers.training import campaign, fit
from cosim_controllers.training.command import command
from cosim_controllers.training.samples import Samples, read_samples, write_samples
from cosim_controllers.training.scores import Score, predictions
from cosim_controllers.weights_file import SHIPPED, read_weights
from shell import cosim_here

from cosim import InputError

HEADER = (
    "run,ambient_temperature,airflow,compressor_speed,eev1_opening,eev2_opening,supply_temperature"
)


@pytest.fixture(scope="module")
def samples():
    """Thirty runs on a rig with a known law, in fresh air and at one face velocity."""
    draw, runs = np.random.default_rng(0), np.repeat(np.arange(30), 6)
    ambient = -5.0 * (runs % 5)
    airflow, supply = draw.uniform(300, 550, 180), draw.uniform(35, 45, 180)
    speed = airflow * (supply - ambient) / 5
    columns = [ambient, ambient, np.full(180, 3.1), airflow, speed, speed / 50, speed / 70, supply]
    return Samples(np.column_stack(columns), runs)


@pytest.fixture(scope="module")
def fitted(samples):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fit, "UPDATES", 400)
        return fit.fit(*samples.split()[:2], seed=0)


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(fit, "UPDATES", 1)


def test_the_split_is_by_run_and_holds_every_ambient_temperature(samples):
    parts = samples.split()
    assert [len(part) for part in parts] == [108, 36, 36]
    runs = [set(samples.runs[np.isin(samples.rows[:, 3], part[:, 3])]) for part in parts]
    assert [len(each) for each in runs] == [18, 6, 6]
    assert len(set.union(*runs)) == 30
    assert all(len(set(part[:, 0])) == 5 for part in parts)


@pytest.mark.parametrize("shared", [False, True])
def test_the_networks_learn_a_known_law(samples, fitted, shared):
    pairs = predictions(fitted.tensors, shared, samples.split()[2])
    assert Score.of(*pairs["compressor_speed"]).r2 > 0.98
    assert Score.of(*pairs["supply_temperature"]).r2 > 0.8


def test_standardisation_sees_the_training_set_alone(samples, fitted):
    assert np.allclose(fitted.tensors["mean"], samples.split()[0].mean(axis=0))


def test_a_constant_column_is_ignored(samples, fitted):
    forward, inputs = Network(fitted.tensors, FORWARD, shared=True), samples.rows[:, :7]
    assert np.array_equal(forward(inputs), forward(inputs + np.array([0, 0, 5, 0, 0, 0, 0])))


def test_the_epoch_with_the_least_joint_validation_loss_is_kept(samples, fitted):
    pairs = predictions(fitted.tensors, True, samples.split()[1])
    spreads = fitted.tensors["spread"][[7, 4, 5, 6]]
    errors = (np.array([Score.of(*pair).rmse for pair in pairs.values()]) / spreads) ** 2
    joint = fitted.validation_loss["bfnn.forward"] + fitted.validation_loss["bfnn.inverse"]
    assert errors[0] + errors[1:].mean() == pytest.approx(joint.min(), rel=1e-4)  # Eq. 7


@pytest.mark.parametrize(("shared", "in_common"), [(False, []), (True, [(64, 64), (64, 64)])])
def test_only_the_bfnn_shares_its_two_hidden_layers(fitted, shared, in_common):
    paths = [layers_of(fitted.tensors, direction, shared) for direction in (FORWARD, INVERSE)]
    assert [
        one.shape for (one, _), (other, _) in zip(*paths, strict=True) if one is other
    ] == in_common


def test_numpy_and_torch_agree(fitted):
    inputs = np.random.default_rng(0).normal(size=(9, 7)).astype(np.float32)
    in_torch = {name: torch.tensor(value) for name, value in fitted.tensors.items()}
    expected = propagate(layers_of(in_torch, FORWARD, True), torch.tensor(inputs)).numpy()
    assert np.allclose(
        propagate(layers_of(fitted.tensors, FORWARD, True), inputs), expected, atol=1e-5
    )


def test_the_seed_decides_the_weights(samples, brief):
    training, validation, _ = samples.split()
    first, again, other = (
        fit.fit(training, validation, seed).tensors["bfnn.shared.hidden1.weight"]
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_scores_have_their_textbook_values():
    score = Score.of(np.array([0.0, 2.0, 4.0]), np.array([0.0, 2.0, 6.0]))
    assert (score.r2, score.rmse, score.mae) == pytest.approx((0.5, (4 / 3) ** 0.5, 2 / 3))


def test_samples_from_the_plant_are_what_the_shipped_weights_predict():
    samples = campaign.collect("co2_heat_pump", runs=2, jobs=1)
    assert np.bincount(samples.runs).tolist() == [30, 30]
    pairs = predictions(read_weights(SHIPPED / f"{KIND}.safetensors", KIND)[0], True, samples.rows)
    assert Score.of(*pairs["supply_temperature"]).rmse < 0.8
    assert Score.of(*pairs["compressor_speed"]).r2 > 0.95


def test_samples_survive_their_file(samples, tmp_path):
    write_samples(tmp_path / "samples.csv", samples)
    read = read_samples(tmp_path / "samples.csv")
    assert np.array_equal(read.rows, samples.rows)
    assert np.array_equal(read.runs, samples.runs)


def test_a_rigs_table_comes_in_its_own_units_and_spelling(tmp_path):
    lines = [
        "Prüfstand 2",
        "Run;Ambient temperature [K];Airflow [L/s];Compressor speed [1/min];EEV1 opening;"
        "EEV2 opening;Supply temperature [°C];Remark",
        *(f"{run};263,15;100;4000;100;80;40,5;ok" for run in "ABaC"),
    ]
    (tmp_path / "rig.csv").write_text("\r\n".join(lines), encoding="utf-8")
    notes = []
    read = read_samples(tmp_path / "rig.csv", notes.append)
    assert "no column 'inlet_temperature'" in notes[0]
    assert read.rows[0] == pytest.approx([-10, -10, 0, 360, 4000, 100, 80, 40.5])
    assert read.runs.tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("airflow", "airflw", "no column 'airflow'; did you mean 'airflw'"),
        ("airflow", "airflow [kW]", "in column 'airflow'"),
        ("eev1_opening", "eev1_opening [%]", "in column 'eev1_opening'"),
        ("3,-10", "3,263", "rig.csv:4: ambient_temperature is 263 degC, which is implausible"),
        ("3,-10", "3,", "rig.csv:4: ambient_temperature is missing"),
        ("3,-10", ",-10", "rig.csv:4: the run is missing"),
        ("3,-10", "2,-10", "the column 'run' names 2; measure more runs"),
    ],
)
def test_a_bad_table_is_refused_with_place_and_cause(tmp_path, old, new, message):
    text = "\n".join([HEADER, *(f"{run},-10,300,4000,100,80,40" for run in (1, 2, 3))])
    (tmp_path / "rig.csv").write_text(text.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_samples(tmp_path / "rig.csv")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--controller", "rule"], "'rule' does not learn from a plant"),
        (["rig.csv", "--plant", "co2_heat_pump"], "give one of the two"),
        (["--plant", "cabin"], "interface: heat_pump"),
        (["absent.csv"], "absent.csv"),
    ],
)
def test_the_command_refuses_bad_input_and_leaves_nothing(tmp_path, arguments, message):
    done = cosim_here("train", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("no_pictures")
def test_weights_trained_on_a_rigs_table_drive_a_scenario(samples, tmp_path, brief):
    write_samples(tmp_path / "rig.csv", samples)
    done = CliRunner().invoke(command, [str(tmp_path / "rig.csv"), "--out", str(tmp_path / "rig")])
    assert done.exit_code == 0, done.output
    assert done.stdout.split("\n")[1].split()[2:] == ["R²", "RMSE", "MAE"]
    (tmp_path / "mine.yaml").write_text(
        "extends: cold_start_-20\nduration: 1 min\nexpect: null\n"
        "controllers: [{use: bfnn, options: {weights: rig/networks.safetensors}}]\n"
    )
    done = cosim_here("run", "mine.yaml", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "the weights come from the samples in rig.csv" in done.stdout
