"""`cosim train` reads a rig's table by the same rules."""

import pytest
from click.testing import CliRunner
from cosim_controllers.training.command import command
from cosim_controllers.training.samples import read_samples

from cosim import InputError

HEADER = "run,ambient_temperature,airflow,compressor_speed,eev1_opening,eev2_opening,supply_temperature"  # fmt: skip
RUNS = ("Monday", "monday ", "day 2", "Day  2", "day 3")


@pytest.fixture
def rig(tmp_path):
    def write(old="", new="", count=1):
        text = "\n".join([HEADER, *(f"{run},14,300,4000,100,80,40" for run in RUNS)])
        (tmp_path / "rig.csv").write_text(text.replace(old, new, count))
        return tmp_path / "rig.csv"

    return write


def test_runs_that_differ_in_case_or_spaces_are_one(rig):
    assert read_samples(rig()).runs.tolist() == [0, 0, 1, 1, 2]


def test_a_row_of_means_is_no_run(rig):
    with pytest.raises(InputError, match=":6: 'Average' is no run"):
        read_samples(rig("day 3", "Average"))


def test_a_unit_in_a_name_is_converted(rig):
    samples = read_samples(rig("ambient_temperature", "ambient_temperature_degF"))
    assert samples.rows[:, 0] == pytest.approx([-10] * 5)


def test_the_delivered_airflow_comes_before_the_demand(rig):
    assert 300 in read_samples(rig("airflow", "delivered_airflow")).rows[0]


def test_a_sentinel_is_refused_until_it_is_named_and_its_row_left_out(rig, tmp_path):
    path, notes = rig("4000", "9999"), []
    with pytest.raises(InputError, match=r"rig\.csv:2: .*--missing-value 9999"):
        command.main([str(path), f"--out={tmp_path}/out"], standalone_mode=False)
    assert read_samples(path, notes.append, missing_value=9999).runs.tolist() == [0, 1, 1, 2]
    assert "left out, 1 of 5" in notes[-1]


def test_the_options_reach_the_reader(rig, tmp_path):
    for arguments, message in (([str(rig())], "in line 9"), ([], "describes a CSV file")):
        result = CliRunner().invoke(command, [*arguments, "--header-row=9", f"--out={tmp_path}/o"])
        assert message in str(result.exception)
