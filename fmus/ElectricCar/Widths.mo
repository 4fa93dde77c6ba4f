within ElectricCar;
package Widths "How far the corners of the refrigerant and air components are rounded"
  constant Units.Pressure small_pressure_drop = 2e4 "Below it, a valve's flow is linear";
  constant Units.Ratio small_flow = 0.02 "Share of nominal flow that stands for free convection";
  constant Units.Ratio small_efficiency = 0.02 "Rounds the volumetric efficiency off at zero";
  constant Units.Pressure relief_band = 5e5 "Half the band in which a pressure limit sets in";
  constant Units.Pressure cutout_band = 1.5e5 "The same at the suction side";
  constant Real least_volume(unit = "m3/kg") = 5e-4 "Bounds the density at a solver's trial points";
  constant Units.Power small_heat = 10 "Keeps the lesser of two heat flows defined at rest";
  constant Units.SpecificEnergy small_enthalpy = 2000 "The same for two changes of enthalpy";
  constant Units.Ratio overflow = 0.2 "Half the span of filling in which liquid starts to spill";
  constant Units.Ratio opening = 0.03 "Between a regulating valve's travel and its stops";
  constant Units.Ratio saturation = 2e-4 "Humidity ratio in which condensation sets in";
  constant Units.TemperatureDifference freezing = 0.5 "Between water and ice";
  constant Units.Mass frost = 0.03 "Frost below which what is left goes ever more slowly";
  constant Units.Ratio gap = 0.1 "Share of the gap between fins in which frost closes it";
  constant Units.Ratio interlock = 0.025 "Half the blower speed at which heating is free";
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {150, 150, 150},
      fillColor = {245, 245, 245}, fillPattern = FillPattern.Solid)}));
end Widths;
