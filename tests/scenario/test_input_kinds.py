import pytest

import cosim


def load(ambient):
    values = {"duration": 60, "inputs.ambient_temperature": ambient}
    return cosim.load("cold_start_-20", controllers="rule", overrides=values, in_process=True)


@pytest.mark.parametrize("ambient", ["5 delta_K", {0: -5, 30: "5 delta_degC"}])
def test_a_difference_is_no_temperature(ambient):
    with pytest.raises(cosim.InputError, match="is a difference, and ambient_temperature is not"):
        load(ambient)


def test_a_remark_in_a_heading_that_is_no_unit_is_settled_by_a_key(tmp_path):
    (tmp_path / "air.csv").write_text("time,Temp (outside)\n0,-5\n60,-6\n")
    column = {"csv": str(tmp_path / "air.csv"), "column": "Temp (outside)"}
    with pytest.raises(cosim.InputError, match="or give `unit`"):
        load(column)
    [run] = cosim.run(load(column | {"unit": "degC"})).runs
    assert run.trace["ambient_temperature"][0] == -5
