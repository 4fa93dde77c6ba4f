import numpy as np
import pandas as pd
import pytest
from made_results import made_result, made_run, made_trace

from cosim.report.sweep_charts import sweep_charts


def swept(key, values):
    return made_result(*(made_run("a", 20 + n, {key: value}) for n, value in enumerate(values)))


@pytest.mark.parametrize(
    ("key", "values", "numbers", "unit"),
    [
        ("inputs.setpoint", ["−10 °C", 5, "293.15 K"], [-10, 5, 20], "degC"),
        ("parameters.volume", ["1 L", "500 mL"], [1, 0.5], "L"),
        ("duration", ["2 min", 30], [120, 30], "s"),
        ("seed", [1, 2], [1, 2], None),
        ("parameters.volume", ["1 L", 2], ["1 L", "2"], None),
        ("plant", ["a.fmu", "b.fmu"], ["a.fmu", "b.fmu"], None),
    ],
)
def test_swept_values_are_numbers_in_one_unit_where_that_is_certain(key, values, numbers, unit):
    table = swept(key, values).table
    assert table[key].tolist() == numbers
    assert table.attrs["units"].get(key) == unit


def test_csv_parquet_and_pandas_hold_the_same_table(tmp_path):
    runs = [
        made_run("a", 20, {"inputs.setpoint": "-5 degC", "plant": "=x"}, trace=made_trace()),
        made_run("a", 30, {"inputs.setpoint": "5 degC", "plant": "=x"}, log="chatter"),
        made_run("a", 30, {"inputs.setpoint": 9, "plant": "y"}, metrics={}, error="no", log="why"),
    ]
    result = made_result(*runs)
    result.write(tmp_path)
    parquet = pd.read_parquet(tmp_path / "sweep.parquet")
    pd.testing.assert_frame_equal(parquet, result.table)
    assert parquet.attrs == result.table.attrs
    text = pd.read_csv(
        tmp_path / "sweep.csv", converters={"energy [kWh]": lambda x: float(x or "nan")}
    )
    assert text["inputs.setpoint [degC]"].tolist() == [-5, 5, 9]
    assert text["plant"][0] == "'=x"
    assert np.array_equal(text["energy [kWh]"], result.table["energy"], equal_nan=True)
    assert text["status"].tolist() == ["ok", "ok", "failed"]
    assert sorted(path.name for path in (tmp_path / "runs").iterdir()) == ["0-a.csv", "2-a.log"]
    made_result().write(tmp_path)
    assert not {"runs", "sweep.csv"} & {path.name for path in tmp_path.iterdir()}


def test_a_grid_is_drawn_as_a_family_of_lines_with_crosses_for_what_did_not_settle():
    cases = [{"inputs.setpoint": x, "options.gain": gain} for x in (30, 10, 20) for gain in (1, 2)]
    runs = [made_run("a", case["inputs.setpoint"] * case["options.gain"], case) for case in cases]
    runs[0].metrics["settling_time"] = None
    chart = sweep_charts(made_result(*runs))[0]
    lines = {line.label: line for line in chart.lines}
    assert (chart.title, chart.x_label) == ("settling_time", "setpoint [°C]")
    assert lines["gain 2"].x.tolist() == [10, 20, 30]
    assert lines["gain 2"].y.tolist() == [46, 92, 138]
    assert lines["not settled"].x.tolist() == [30]


def test_many_samples_are_drawn_as_their_median_and_their_whole_range():
    result = swept("options.gain", np.random.default_rng(1).uniform(size=2000).tolist())
    chart = sweep_charts(result)[0]
    (band,), (median,) = chart.bands, chart.lines
    times = result.table["settling_time"]
    assert (band.low.min(), band.high.max()) == (times.min(), times.max())
    assert len(median.x) == 30


def test_names_get_an_axis_of_names():
    assert sweep_charts(swept("plant", ["b", "a"]))[0].x_names == ["b", "a"]
