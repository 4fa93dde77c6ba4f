"""What the table of requirements says of several runs."""

from specimens import specimen

import cosim
from cosim.report import verdict


def test_the_first_miss_is_the_earliest_of_any_run():
    inputs = [{0: 0, 2: 2}, {0: 0, 5: 9}]
    scenario = {"plant": specimen("gain"), "duration": 8, "sweep": {"inputs.u": inputs}}
    result = cosim.run(scenario | {"requirements": {"low": {"never": "u > 1"}}}, in_process=True)
    [row] = verdict.requirements(result).cells()
    assert [cell.text for cell in row[2:]] == ["2 missed", "-8", "2 s"]
