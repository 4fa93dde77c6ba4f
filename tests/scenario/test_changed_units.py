"""A revision of an FMU in other units gives no bare number a new meaning."""

import pytest
from specimens import specimen

import cosim

OLD, NEW = (specimen("gain", units=dict.fromkeys(["u", "y", "offset"], x)) for x in ("K", "degC"))
SCENARIO = {
    "plant": {"use": OLD, "parameters": {"offset": "300 K"}},
    "duration": 1,
    "inputs": {"u": {0: "0 degC", 1: "1 degC"}},
    "metrics": {"top": {"max": "y", "from": 0}},
    "requirements": {"cool": {"never": "y > 2 * 450 K"}},
    "expect": {"*": {"top": {"max": "900 K"}}},
}


def test_with_units_on_all_numbers_the_swap_keeps_the_entry():
    (run,) = cosim.run(SCENARIO, plant=NEW, in_process=True).runs
    assert run.trace["y"][0] == pytest.approx(300 - 273.15)


@pytest.mark.parametrize(
    "keys",
    [
        {"parameters": {"offset": 300}},
        {"plant": {"use": OLD, "parameters": {"offset": 300}}},
        {"inputs": {"u": {0: "0 degC", 1: 280}}},
        {"expect": {"*": {"top": {"max": 900}}}},
        {"triggers": [{"when": "time > 0.5 s", "set": {"u": 280}}]},
        {"signals": {"z": "y + 5"}},
        {
            "signals": {"z": "y"},
            "metrics": {"top": {"max": "z"}},
            "expect": {"*": {"top": {"max": 900}}},
        },
        {"metrics": {"top": {"mean_abs_error": "y", "setpoint": 300}}},
    ],
)
def test_a_bare_number_is_refused(keys):
    cosim.load(SCENARIO | keys)
    with pytest.raises(cosim.InputError, match="in degC instead of K, which changes the meaning"):
        cosim.load(SCENARIO | keys, plant=NEW)
