"""Logs that read well but must not be pooled as they are."""

import numpy as np
import pandas as pd
import pytest

from cosim import InputError
from cosim.identify import identify


def trip(seed, unit=" [degC]", factor=1, offset=0):
    random = np.random.default_rng(seed)
    vent = np.repeat(random.uniform(15, 40, 6), 20) + random.normal(0, 0.2, 120)
    head = pd.Series([20, *vent[:-1]]).ewm(alpha=0.1, adjust=False).mean()
    log = pd.DataFrame({f"vent{unit}": vent, f"head{unit}": head}) * factor + offset
    return log.round(3).assign(time=10 * log.index)


@pytest.fixture
def learn(tmp_path):
    def learned(*logs, last_title="", **options):
        paths = [tmp_path / f"log{at}.csv" for at in range(len(logs))]
        for path, log in zip(paths, logs, strict=True):
            title = last_title * (path == paths[-1])
            path.write_text(title + log.to_csv(index=False), encoding="utf-8")
        return identify(paths, states="head", inputs="vent", model="linear", **options)

    return learned


@pytest.mark.parametrize(
    ("unit", "column", "level", "rows"),
    [(" [degC]", 1, 0, slice(90, None)), ("", 1, 0, slice(90, None)), (" [degC]", 1, -10, slice(90, 110)), (" [degC]", 1, 0, [90])],
)  # fmt: skip
def test_a_sensor_that_dies_is_named(learn, unit, column, level, rows):
    log = trip(0, unit)
    log.iloc[rows, column] = level
    with pytest.raises(InputError, match=f"log0.csv:92: .*missing_value='{level}"):
        learn(log)
    assert learn(log, missing_value=level).metrics["free_run"]["rmse"] < 0.05


def test_a_power_may_rest_while_its_machine_is_off(learn):
    log = trip(0, " [W]", offset=100)
    log.iloc[90:, :2] = 0
    assert learn(log).data.trips[0].states[-1, 0] == 0


def test_files_that_may_be_in_different_units_are_not_pooled(learn):
    plain, fahrenheit = [trip(0, ""), trip(1, "")], trip(2, "", 1.8, 32)
    for logs, title in (
        ([*plain, fahrenheit], "# all temperatures in °F\n"),
        ([*plain, trip(2, " [degF]", 1.8, 32)], ""),
        ([trip(0), fahrenheit], ""),
        ([trip(0, " [kW]"), trip(1, "", 1000)], ""),
    ):
        with pytest.raises(InputError, match="may be in another unit"):
            learn(*logs, last_title=title)


def test_the_first_file_may_lack_the_unit(learn):
    result = learn(trip(0, ""), trip(1), trip(2, " [degF]", 1.8, 32))
    assert result.data.states[0].unit == "degC"
    assert result.metrics["free_run"]["rmse"] < 0.01


def test_a_time_in_milliseconds_does_not_push_the_other_files_out(learn):
    with pytest.raises(InputError, match=r"log2: its rows are 10000 s apart.*\[ms\]"):
        learn(trip(0), trip(1), trip(2).eval("time = 1000 * time"))


def test_a_copy_is_held_out_with_its_original(learn):
    data = learn(trip(0), trip(1), trip(2), trip(0).eval("time = time + 5000")).data
    assert [one.group for one in data.trips] == ["log0", "log1", "log2", "log0"]
    assert "log3 repeats log0" in " ".join(data.notes)
