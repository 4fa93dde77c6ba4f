"""Short ways to run a scenario in tests."""

import pytest

import cosim


def run(**scenario):
    """The only run of a scenario, which has to succeed."""
    (only,) = cosim.run(scenario, in_process=True).runs
    assert only.error is None, only.error
    return only


def error_of(**scenario):
    """The error of a scenario's only run, which has to fail."""
    (only,) = cosim.run(scenario, in_process=True).runs
    assert only.status == "failed"
    return only.error


def refusal(scenario=None, **keys):
    """What is said of a scenario that is bad input."""
    with pytest.raises(cosim.InputError) as caught:
        cosim.load(scenario or keys, in_process=True)
    return str(caught.value)


def controller(step, period=1.0, reads=None, writes=None, name="Law", **more):
    """A controller class around a function of the time and the values read."""
    members = {"period": period, "reads": reads or {}, "writes": writes or {"u": "1"}, **more}
    return type(name, (cosim.Controller,), {"step": staticmethod(step), **members})
