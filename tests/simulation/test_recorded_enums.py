"""A recorded Enum keeps its names."""

import csv
import os
from enum import Enum, Flag, IntEnum, StrEnum, auto

import pytest
from running import error_of, run
from specimens import specimen

import cosim


class Mode(Enum):
    IDLE, HEAT, DEFROST = "idle", "heat", "defrost"


class Stage(IntEnum):
    OFF, LOW, HIGH = 0, 10, 20


class Word(StrEnum):
    YES, NO = auto(), auto()


class Alarm(Flag):
    HOT, COLD = auto(), auto()


def recording(*states, first=None):
    class Machine(cosim.Controller):
        writes = {"u": "1"}
        records = ("state",)

        def start(self, context):
            self.state = first

        def step(self, time):
            if time == len(states):
                os.abort()
            self.state = states[int(time)]
            return (0,)

    return {"plant": specimen("integrator"), "duration": len(states) - 1, "controllers": [Machine]}


@pytest.mark.parametrize(
    ("states", "numbers", "names"),
    [
        ([Mode.HEAT, Mode.IDLE, Mode.DEFROST], [1, 0, 2], ["HEAT", "IDLE", "DEFROST"]),
        ([Word.NO, Word.YES], [1, 0], ["NO", "YES"]),
        ([Alarm(0), Alarm.COLD, Alarm.HOT | Alarm.COLD], [0, 2, 3], ["0", "COLD", "HOT|COLD"]),
    ],
)
def test_the_trace_has_numbers_and_the_frame_their_names(states, numbers, names):
    found = run(**recording(*states, first=states[0]))
    assert list(found.trace["state"]) == numbers
    assert [found.trace.names["state"][number] for number in numbers] == names
    assert list(found.frame["state"]) == names


def test_an_int_enum_stays_a_number_with_its_names_beside_it():
    metrics = {"mean": {"mean": "state"}}
    found = run(**recording(Stage.LOW, Stage.HIGH, 15), metrics=metrics)
    assert found.metrics == run(**recording(10, 20, 15), metrics=metrics).metrics
    frame = found.frame
    assert list(frame["state"]) == [10, 20, 15]
    assert list(frame["state_name"]) == ["LOW", "HIGH", "15"]


@pytest.mark.parametrize(("state", "column"), [(Mode.HEAT, "state"), (Stage.LOW, "state_name")])
def test_the_file_has_the_names(tmp_path, state, column):
    from cosim.report.files import write_trace

    write_trace(run(**recording(None, state)).trace, tmp_path / "run.csv")
    with (tmp_path / "run.csv").open() as file:
        assert [row[column] for row in csv.DictReader(file)] == ["", state.name]


def test_names_outlast_a_crash():
    (found,) = cosim.run(recording(Mode.IDLE, Mode.HEAT) | {"duration": 5}).runs
    assert "SIGABRT" in found.error
    assert list(found.frame["state"]) == ["IDLE", "HEAT"]


def test_two_enums_in_one_attribute_fail_the_run():
    assert "two Enums" in error_of(**recording(Mode.IDLE, Word.YES))
