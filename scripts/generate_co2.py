"""Fit CO₂ properties to CoolProp, and write them as Modelica: python scripts/generate_co2.py

Along an isobar, temperature and specific volume are linear in enthalpy between two knots, with a
short series on either side (see Media.CO2.state). The knots follow the saturation lines, and
run on above the critical point. Every coefficient is a sum of smooth functions of ln(pressure),
so that the whole fit is linear least squares, and the model needs neither tables nor iteration.
"""

import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from CoolProp import CoolProp
from numpy.typing import NDArray

from cosim import write_text

Array = NDArray[np.float64]

PACKAGE = Path(__file__).parents[1] / "fmus" / "ElectricCar" / "Media" / "CO2"
MEGAPASCAL = 1e6
# Where the functions of ln(pressure) bend, in MPa, and how widely.
BENDS = (
    (1.2, 0.8), (3.0, 0.5), (5.0, 0.25), (6.3, 0.12), (6.9, 0.05),
    (7.2, 0.02), (7.5, 0.05), (8.5, 0.15), (11.0, 0.3),
)  # fmt: skip
LAST_SATURATION = 7.18e6  # Pa; from here on the knots stay where they are
LIQUID_SCALE, VAPOUR_SCALE = 6e4, 1.3e5  # J/kg
BUBBLE_ROUNDING, DEW_ROUNDING = 500.0, 1000.0  # J/kg
TERMS = (
    "bubble",
    "dome",
    *(f"liquid{i}" for i in (1, 2, 3)),
    *(f"vapour{i}" for i in (1, 2, 3, 4)),
)
GASEOUS = np.array([term == "dome" or term.startswith("vapour") for term in TERMS])
PRESSURES = MEGAPASCAL * np.unique(
    np.concatenate([np.geomspace(0.55, 16, 90), np.linspace(6.02, 8.5, 50)])
)


@dataclass(frozen=True)
class Samples:
    """States of CO₂ according to CoolProp, in SI units."""

    pressure: Array
    enthalpy: Array
    temperature: Array
    volume: Array
    sound_speed: Array  # NaN between the saturation lines


def saturated(quantity: str, pressure: Array, quality: int) -> Array:
    """A quantity on the bubble line (quality 0) or the dew line (1)."""
    return np.asarray(CoolProp.PropsSI(quantity, "P", pressure, "Q", quality, "CO2"))


def sample() -> Samples:
    """Isobars from the coldest liquid to 250 °C, closer near the saturation lines."""
    fluid = CoolProp.AbstractState("HEOS", "CO2")
    rows = []
    for pressure in PRESSURES:
        coldest = 8.5e4 + pressure / 1e3  # J/kg, just above the melting line
        hottest = CoolProp.PropsSI("H", "P", pressure, "T", 523.0, "CO2")
        bubble, dew = (saturated("H", np.minimum(pressure, LAST_SATURATION), q) for q in (0, 1))
        gap = 2e3 if pressure < fluid.p_critical() else 0.0  # J/kg, left to the rounding
        enthalpies = [
            bubble - np.linspace(0, 1, 20) ** 1.5 * (bubble - coldest - gap) - gap,
            np.linspace(bubble + gap, dew - gap, 12),
            dew + np.linspace(0, 1, 30) ** 2 * (hottest - dew) + gap,
        ]
        for enthalpy in np.concatenate(enthalpies[int(coldest > bubble - gap) :]):
            fluid.update(CoolProp.HmassP_INPUTS, enthalpy, pressure)
            sound = np.nan if fluid.phase() == CoolProp.iphase_twophase else fluid.speed_sound()
            rows.append((pressure, enthalpy, fluid.T(), 1 / fluid.rhomass(), sound))
    return Samples(*np.array(rows).T)


def basis(pressure: Array) -> Array:
    """The functions of pressure that make up every coefficient, one in each column."""
    x = np.log(pressure / MEGAPASCAL)
    bends = [np.hypot(x - np.log(centre), width) for centre, width in BENDS]
    return np.column_stack([np.ones_like(x), x, *bends])


def solve(design: Array, target: Array, rounds: int = 1) -> Array:
    """Least squares, with a light penalty that tames what the samples leave open.

    Each further round gives more weight to the samples that fit worst.
    """
    penalty = 1e-6 * np.diag(np.linalg.norm(design, axis=0))
    weight = np.ones_like(target)
    for _ in range(rounds):
        padded = np.concatenate([target * weight, np.zeros(len(penalty))])
        solution = np.linalg.lstsq(np.vstack([design * weight[:, None], penalty]), padded)[0]
        error = np.abs(design @ solution - target)
        weight *= 1 + (error / error.max()) ** 2
    return np.asarray(solution)


def fit_knot(quality: int) -> Array:
    """The weights of the bubble or the dew enthalpy; it must be exact only where it is real."""
    weight = np.interp(PRESSURES, [6.5e6, LAST_SATURATION], [1, 0.2])
    enthalpy = saturated("H", np.minimum(PRESSURES, LAST_SATURATION), quality)
    return solve(basis(PRESSURES) * weight[:, None], enthalpy * weight)


def series(distance: Array, scale: float, count: int) -> list[Array]:
    """The terms on one side of the knots: a straight line, and powers that level off."""
    saturating = distance / (distance + scale)
    return [distance / scale, *(saturating**power for power in range(1, count))]


def design(pressure: Array, enthalpy: Array, knots: Array, *, volume: bool) -> Array:
    """Each term times each function of pressure. A gas's volume goes with 1/pressure."""
    functions = basis(pressure)
    bubble, dew = knots @ functions.T
    terms = np.column_stack(
        [
            np.ones_like(enthalpy),
            np.clip(enthalpy, bubble, dew) - bubble,
            *series(np.maximum(bubble - enthalpy, 0), LIQUID_SCALE, 3),
            *series(np.maximum(enthalpy - dew, 0), VAPOUR_SCALE, 4),
        ]
    )
    if volume:
        terms[:, GASEOUS] /= pressure[:, None]
    return (terms[:, :, None] * functions[:, None, :]).reshape(len(pressure), -1)


def fit_volume(samples: Samples, knots: Array) -> Array:
    """Fit the volume, and the speed of sound too: a liquid must never expand under pressure."""
    pressure, enthalpy, volume = samples.pressure, samples.enthalpy, samples.volume
    values = design(pressure, enthalpy, knots, volume=True)
    rise = 100.0  # Pa, at constant entropy
    change = design(pressure + rise, enthalpy + volume * rise, knots, volume=True) - values
    expected = -rise * (volume / samples.sound_speed) ** 2
    slopes = 0.01 * (change / expected[:, None])[np.isfinite(expected)]
    target = np.concatenate([np.ones(len(values)), np.full(len(slopes), 0.01)])
    return solve(np.vstack([values / volume[:, None], slopes]), target)


def fit() -> dict[str, Array]:
    """The weights of each field of the record Isobar."""
    samples = sample()
    knots = np.array([fit_knot(0), fit_knot(1)])
    terms = design(samples.pressure, samples.enthalpy, knots, volume=False)
    series_weights = {
        "temperature": solve(terms, samples.temperature, rounds=11),
        "volume": fit_volume(samples, knots),
    }
    fields = {"bubble_enthalpy": knots[0], "dew_enthalpy": knots[1]}
    for quantity, weights in series_weights.items():
        names = (f"{quantity}_{term}" for term in TERMS)
        fields.update(zip(names, weights.reshape(len(TERMS), -1), strict=True))
    return fields


def assignment(name: str, weights: Array, factors: list[str]) -> str:
    """A Modelica statement that sets `name` to a weighted sum."""
    terms = " ".join(f"{w:+.10g}{factor}" for w, factor in zip(weights, factors, strict=True))
    statement = f"{name} := {terms.removeprefix('+')};"
    return textwrap.fill(
        statement, 100, initial_indent="    ", subsequent_indent="      ", break_on_hyphens=False
    )


def modelica(fields: dict[str, Array]) -> str:
    """The source of the package ElectricCar.Media.CO2.Fit."""
    sloped = {name: w for name, w in fields.items() if not name.startswith("temperature")}
    bends = range(len(BENDS))
    members = [f"    Real {name};" for name in [*fields, *(f"{name}_slope" for name in sloped)]]
    functions = [
        f"    Real f{i} = sqrt((x - {np.log(centre):.12g})^2 + {width**2:.12g});\n"
        f"    Real d{i} = (x - {np.log(centre):.12g})/f{i};"
        for i, (centre, width) in enumerate(BENDS)
    ]
    values, slopes = ["", "*x", *(f"*f{i}" for i in bends)], ["", *(f"*d{i}" for i in bends)]
    statements = [assignment(f"line.{name}", w, values) for name, w in fields.items()]
    statements += [assignment(f"line.{name}_slope", w[1:], slopes) for name, w in sloped.items()]
    pressures = np.geomspace(0.55e6, 7.3e6, 50)
    inverse = 300 / saturated("T", pressures, 0) - 1
    boiling = np.asarray(np.polynomial.polynomial.polyfit(inverse, np.log(pressures), 3), float)
    return TEMPLATE.format(
        liquid_scale=LIQUID_SCALE,
        vapour_scale=VAPOUR_SCALE,
        bubble_rounding=BUBBLE_ROUNDING,
        dew_rounding=DEW_ROUNDING,
        members="\n".join(members),
        functions="\n".join(functions),
        statements="\n".join(statements),
        boiling=assignment("logarithm", boiling, ["", "*x", "*x*x", "*x*x*x"]),
    )


TEMPLATE = """\
within ElectricCar.Media.CO2;
package Fit "Written by scripts/generate_co2.py from CoolProp (Span and Wagner, 1996); do not edit"
  constant Units.SpecificEnergy liquid_scale = {liquid_scale:g} "Scale of the liquid's series";
  constant Units.SpecificEnergy vapour_scale = {vapour_scale:g} "Scale of the vapour's series";
  constant Units.SpecificEnergy bubble_rounding = {bubble_rounding:g} "Half-width of the corner";
  constant Units.SpecificEnergy dew_rounding = {dew_rounding:g} "Half-width of the corner";

  record Isobar "Coefficients at one pressure, in SI units; a slope is by ln(pressure)"
    Real pressure;
{members}
  end Isobar;

  function isobar "All that depends on pressure alone, to be shared by the states at it"
    input Units.Pressure pressure "Pressure";
    output Isobar line "Coefficients";
  protected
    Real bounded = max(pressure, 1e4) "A solver's trial may be negative";
    Real x = log(bounded/1e6);
{functions}
  algorithm
    line.pressure := bounded;
{statements}
  end isobar;

  function saturationPressure "Vapour pressure, from the triple point to the critical point"
    input Units.Temperature temperature "Temperature";
    output Units.Pressure pressure "Pressure";
  protected
    Real x = 300/temperature - 1;
    Real logarithm;
  algorithm
{boiling}
    pressure := exp(logarithm);
  end saturationPressure;
end Fit;
"""

if __name__ == "__main__":
    write_text(PACKAGE / "Fit.mo", modelica(fit()))
