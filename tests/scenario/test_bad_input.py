"""Every mistake gets its file, its line and a remedy, before anything runs."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import refusal
from shell import cosim as cli

import cosim

GOOD = """\
plant: co2_heat_pump
controllers: [rule]
duration: 2 min
inputs:
  ambient_temperature: -10 degC
  supply_setpoint: 40 degC
  airflow: 300 m3/h
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def said(text):
    with open("hot.yaml", "w", encoding="utf-8") as file:  # noqa: PTH123
        file.write(text)
    return refusal("hot.yaml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("airflow", "airflw", "hot.yaml:7: no signal 'airflw'; did you mean 'airflow'?"),
        ("duration", "Duration", "hot.yaml:3: no key 'Duration'; did you mean 'duration'?"),
        ("[rule]", "[rule, bfn]", "hot.yaml:2: no controller 'bfn'; did you mean 'bfnn'?"),
        ("[rule]", "[rule, rule]", "hot.yaml:2: two controllers are called 'rule'"),
        ("[rule]", "[{use: rule, optoins: {}}]", "no key 'optoins'; did you mean 'options'?"),
        ("[rule]", "[{use: rule, options: {a: 1}}]", "hot.yaml:2: Rule has no option 'a'"),
        ("co2_heat_pump", "co2_heatpump", "hot.yaml:1: no plant 'co2_heatpump'; did you mean"),
        ("co2_heat_pump", "{use: co2_heat_pump, environment: {a=b: 1}}", "hot.yaml:1: 'a=b' cannot be set"),
        ("co2_heat_pump", "rig.fmu", "hot.yaml:1: no file 'rig.fmu'"),
        ("plant: co2_heat_pump\n", "", "hot.yaml:1: the key 'plant' is missing"),
        ("duration: 2 min\n", "", "hot.yaml:1: the key 'duration' is missing"),
        ("  airflow: 300 m3/h\n", "", "hot.yaml:4: plant 'heat_pump' reads 'airflow', which"),
        ("300 m3/h", "300 m3/h\n  airflow: 5", "hot.yaml:8: duplicate key 'airflow', first on line 7"),
        ("300 m3/h", "{0 s: 300,5 m3/h}", "hot.yaml:7: the comma in '300,5 m3/h' begins another key"),
        ("300 m3/h", "300 kg", "hot.yaml:7: kg does not convert to m3/h"),
        ("300 m3/h", "300 m3/s", "hot.yaml:7: 1.08e+06 m3/h is not plausible"),
        ("-10 degC", "263", "hot.yaml:5: 263 degC is not plausible"),
        ("-10 degC", ".nan", "hot.yaml:5: nan is not finite"),
        ("-10 degC", "true", "hot.yaml:5: True is not a quantity"),
        ("300 m3/h", "", "hot.yaml:7: there is no value"),
        ("300 m3/h", "[1, 2]", "hot.yaml:7: an input is not a list"),
        ("300 m3/h", "{1 min: 300}", "hot.yaml:7: a schedule starts at 0 s"),
        ("300 m3/h", "{0: 300, 60 s: 1, 1 min: 2}", "the time 1 min is there twice"),
        ("300 m3/h", "{0: 1, 5: {ramp_to: 2, over: 9}, 7: 3}", "lies within the ramp"),
        ("300 m3/h", "{0: 1, 5: {ramp: 2, over: 9}}", "no key 'ramp'; did you mean 'ramp_to'?"),
        ("300 m3/h", "{csv: a.csv, colum: v}", "no key 'colum'; did you mean 'column'?"),
        ("2 min", "-2 min", "hot.yaml:3: the duration cannot be -2 min"),
        ("2 min", "2 m", "hot.yaml:3: '2 m' is not a time"),
        ("2 min", "1e12 h", "hot.yaml:3: the run would take over"),
        ("2 min", "2 min\nsample_period: 1 ns", "hot.yaml:3: the run would take over"),
        ("2 min", "1e8 s", "hot.yaml:3: the trace would take"),
        ("2 min", "2 min\nseed: 1.5", "hot.yaml:4: seed cannot be 1.5; write a whole number"),
        ("2 min", "2 min\nparameters: {displacment: 1}", "did you mean 'displacement'?"),
        ("2 min", "2 min\nparameters: {displacement: 8 kg}", "hot.yaml:4: kg does not convert"),
        ("2 min", "2 min\nparameters: {heating_capacity: 8}", "hot.yaml:4: 'heating_capacity' cannot"),
        ("2 min", "2 min\nparameters: {airflow: 8}", "also set by parameters"),
        ("2 min", "2 min\nrecord: [nothing]", "hot.yaml:4: the FMU has no variable 'nothing'"),
        ("2 min", "2 min\nexpect: {rule: {enrgy: {max: 1}}}", "hot.yaml:4: no metric 'enrgy'"),
        ("2 min", "2 min\nexpect: {*: {energy: {max: 1}}}", 'as in "*"'),
        ("2 min", "2 min\nsensors: {air: {noise: 1}}", "hot.yaml:4: no signal 'air'"),
        ("2 min", "2 min\nsignals: {a: b + 1, b: a}", "a -> b -> a"),
        ("2 min", "2 min\nsignals: {a: \"__import__('os').getcwd()\"}", "is not arithmetic"),
        ("2 min", "2 min\nextends: hot.yaml", "hot.yaml:4: `extends` never ends"),
        ("  airflow", "\tairflow", "hot.yaml:7: a tab; use spaces"),
        ("[rule]", "[rule", "hot.yaml:3: expected ',' or ']'"),
    ],
)  # fmt: skip
def test_a_mistake_is_placed_and_explained(old, new, message):
    assert message in said(GOOD.replace(old, new))


def test_all_of_a_files_mistakes_come_at_once():
    text = GOOD.replace("duration", "duraton").replace("degC", "bar").replace("airflow", "flow")
    assert [line.split(":")[1] for line in said(text).splitlines()] == ["3", "4", "5", "6", "7"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("- a\n- b", "holds no keys"),
        ("a: " + "[" * 5000, "nested more than"),
        ("a: &a [*a]", "levels"),
        ("#" * 3_000_000, "over 2 MB"),
        ("a0: &a0 1\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)), "values"),
        ("plant: !!python/object/apply:os.getcwd []", "cannot be"),
    ],
    ids=range(7),
)  # fmt: skip
def test_what_is_no_scenario_is_refused(text, cause):
    assert cause in said(text)


def test_the_command_exits_with_2_and_writes_nothing(tmp_path):
    said(GOOD.replace("airflow", "airflw"))
    done = cli("run", "cold_start_-20", "hot.yaml", "--controller", "rule", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "hot.yaml:7" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["hot.yaml"]


KEYS = """plant controllers always duration warm_up sample_period seed inputs parameters record
signals metrics derived plots sensors expect check sweep inputs.airflow metrics.a sensors.airflow"""
NAMES = """rule use airflow min max mean from csv unit formula 1 -5s 3K energy co2_heat_pump a.py:B
options name step rename value signal cases samples title signals faults kind *"""
WORDS = st.sampled_from([*NAMES.split(), ""])
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 3) | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def ruled():
    return cosim.load("cold_start_-20", overrides={"controllers": "rule"}, in_process=True)


@settings(max_examples=400)
@given(st.sampled_from(KEYS.split()), JUNK)
def test_junk_is_taken_or_refused_and_never_crashes(ruled, key, junk):
    try:
        loaded = ruled.bind({key: junk})
    except cosim.InputError as error:
        assert all(": " in problem for problem in error.args)
    else:
        assert loaded.jobs
