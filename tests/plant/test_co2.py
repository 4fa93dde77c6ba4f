"""The CO₂ properties inside the shipped FMU, against CoolProp."""

import re
from pathlib import Path

import fmpy
import numpy as np
import pytest
from plant.fluid_oracle import props_si

FMU = Path(__file__).parents[2] / "fmus" / "co2_heat_pump.fmu"


@pytest.fixture(scope="module")
def properties(tmp_path_factory):
    """Temperature and density of a gas cooler's cell, whose states Model Exchange lets us set."""
    description = fmpy.read_model_description(FMU)
    folder = fmpy.extract(FMU, tmp_path_factory.mktemp("co2"))
    fmu = fmpy.instantiate_fmu(folder, description, "ModelExchange")
    fmu.setupExperiment(startTime=0.0)
    fmu.enterInitializationMode()
    fmu.exitInitializationMode()
    fmu.enterContinuousTimeMode()
    names = [derivative.variable.derivative.name for derivative in description.derivatives]
    references = {variable.name: variable.valueReference for variable in description.modelVariables}
    wanted = [references["first_cooler.temperature[1]"], references["first_cooler.density[1]"]]
    states = np.zeros(len(names))
    pointer = np.ctypeslib.as_ctypes(states)
    fmu.getContinuousStates(pointer, len(names))

    def at(pressure, enthalpy):
        states[names.index("first_cooler.pressure")] = pressure
        states[names.index("first_cooler.enthalpy[1]")] = enthalpy
        fmu.setContinuousStates(pointer, len(names))
        return fmu.getReal(wanted)

    yield np.vectorize(lambda pressure, enthalpy: tuple(at(pressure, enthalpy)))
    fmu.freeInstance()


def random_states(count, pressures=(0.6e6, 14e6), enthalpies=(105e3, 660e3)):
    random = np.random.default_rng(1)
    return np.exp(random.uniform(*np.log(pressures), count)), random.uniform(*enthalpies, count)


def saturation_lines():
    pressure = np.tile(np.geomspace(0.8e6, 7.0e6, 100), 2)
    return pressure, props_si("H", "P", pressure, "Q", np.repeat([0, 1], 100), "CO2")


def in_critical_patch(pressure, enthalpy):
    return (abs(pressure - 7.4e6) < 0.2e6) & (abs(enthalpy - 335e3) < 35e3)


@pytest.mark.parametrize(
    "draw",
    [
        lambda: random_states(3000),
        lambda: random_states(2000, (6e6, 10e6), (230e3, 450e3)),
        saturation_lines,
    ],
    ids=["whole range", "around the critical point", "saturation lines"],
)
def test_within_half_a_kelvin_and_three_percent(properties, draw):
    states = draw()
    pressure, enthalpy = (values[~in_critical_patch(*states)] for values in states)
    temperature, density = properties(pressure, enthalpy)
    expected = props_si(["T", "D"], "P", pressure, "H", enthalpy, "CO2")
    temperature_error = abs(temperature - expected[:, 0]).max()
    density_error = abs(density / expected[:, 1] - 1).max()
    print(f"largest errors: {temperature_error:.2f} K, {density_error:.1%}")
    assert temperature_error < 0.5
    assert density_error < 0.03


def test_stable_far_beyond_the_fitted_range(properties):
    pressure, enthalpy = random_states(3000, (0.1e6, 20e6), (90e3, 1000e3))
    _, density = properties(pressure, enthalpy)
    assert (properties(pressure + 10, enthalpy + 10 / density)[1] > density).all()
    assert (properties(pressure, enthalpy + 10)[1] < density).all()


def test_the_committed_fit_is_what_the_script_writes():
    from scripts import generate_co2

    number = re.compile(r"[-+]?\d+\.\d+(?:e[-+]\d+)?")
    texts = (
        generate_co2.modelica(generate_co2.fit()),
        (generate_co2.PACKAGE / "Fit.mo").read_text(encoding="utf-8"),
    )
    written, committed = ([float(found) for found in number.findall(text)] for text in texts)
    assert written == pytest.approx(committed, rel=1e-3)
