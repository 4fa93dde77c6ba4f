within ElectricCar.Media.CO2;
function state "The state on an isobar. Its derivatives are exact, which is what conserves mass"
  input Fit.Isobar line "Coefficients at the pressure";
  input Units.SpecificEnergy enthalpy "Specific enthalpy";
  output State fluid "Temperature, density and its derivatives";
protected
  Units.SpecificEnergy below, above, within_dome "How far the enthalpy lies in each zone";
  Units.Ratio liquid, vapour "1 in that zone and 0 outside it";
  Units.Ratio l1, l2, v1, v2 "Terms of the liquid's and the vapour's series";
  Real gas "The part of the volume that goes with 1/pressure, times pressure";
  Real by_liquid, by_dome, by_vapour "Derivatives of the volume by each zone's enthalpy";
  Real by_logarithm "Derivative of the volume by ln(pressure)";
  Real per_pressure = 1/line.pressure;
algorithm
  (below, liquid) := excess(line.bubble_enthalpy - enthalpy, Fit.bubble_rounding);
  (above, vapour) := excess(enthalpy - line.dew_enthalpy, Fit.dew_rounding);
  within_dome := enthalpy + below - above - line.bubble_enthalpy;
  l1 := below/Fit.liquid_scale;
  l2 := l1/(1 + l1);
  v1 := above/Fit.vapour_scale;
  v2 := v1/(1 + v1);

  fluid.temperature := line.temperature_bubble + line.temperature_dome*within_dome
    + line.temperature_liquid1*l1 + (line.temperature_liquid2 + line.temperature_liquid3*l2)*l2
    + line.temperature_vapour1*v1
    + (line.temperature_vapour2 + (line.temperature_vapour3 + line.temperature_vapour4*v2)*v2)*v2;
  gas := line.volume_dome*within_dome + line.volume_vapour1*v1
    + (line.volume_vapour2 + (line.volume_vapour3 + line.volume_vapour4*v2)*v2)*v2;
  fluid.density := 1/max(line.volume_bubble + gas*per_pressure
    + line.volume_liquid1*l1 + (line.volume_liquid2 + line.volume_liquid3*l2)*l2,
    Widths.least_volume);

  by_dome := line.volume_dome*per_pressure;
  by_liquid := -(line.volume_liquid1
    + (line.volume_liquid2 + 2*line.volume_liquid3*l2)*(1 - l2)*(1 - l2))/Fit.liquid_scale;
  by_vapour := (line.volume_vapour1 + (line.volume_vapour2
    + (2*line.volume_vapour3 + 3*line.volume_vapour4*v2)*v2)*(1 - v2)*(1 - v2))
    *per_pressure/Fit.vapour_scale;
  by_logarithm := line.volume_bubble_slope + line.volume_liquid1_slope*l1
    + (line.volume_liquid2_slope + line.volume_liquid3_slope*l2)*l2
    + (line.volume_dome_slope*within_dome + line.volume_vapour1_slope*v1
    + (line.volume_vapour2_slope + (line.volume_vapour3_slope
    + line.volume_vapour4_slope*v2)*v2)*v2 - gas)*per_pressure
    - line.bubble_enthalpy_slope*(liquid*by_liquid + (1 - liquid)*by_dome)
    - line.dew_enthalpy_slope*vapour*(by_vapour - by_dome);
  fluid.density_by_pressure := -fluid.density*fluid.density*by_logarithm*per_pressure;
  fluid.density_by_enthalpy := -fluid.density*fluid.density
    *(liquid*by_liquid + (1 - liquid - vapour)*by_dome + vapour*by_vapour);
end state;
