"""A swept input is tabled as the runs got it."""

from specimens import specimen

import cosim


def test_a_swept_difference_takes_no_offset():
    def relative(xml):
        return xml.replace('unit="K"', 'unit="K" relativeQuantity="true"')

    plant = specimen("gain", units={"u": "K", "y": "K"}, edit=relative)
    scenario = {"plant": plant, "duration": 1, "sweep": {"inputs.u": ["5 degC", "7 K"]}}
    assert list(cosim.run(scenario, in_process=True).table["inputs.u"]) == [5, 7]
