within HeatPump.Components;
model Accumulator "An adiabatic vessel that holds the spare liquid and gives off vapour"
  extends Volume(final cells = 1);
  parameter Units.Ratio quality = 0.98 "Of the outflow: liquid returns with the oil (assumed)";
protected
  Units.SpecificEnergy wet_vapour =
    line.bubble_enthalpy + quality*(line.dew_enthalpy - line.bubble_enthalpy)
    "Outflow while there is liquid";
  CO2.State outflow = CO2.state(line, outlet.enthalpy) "Properties of the outflow";
equation
  heat = {0};
  // Once it has run dry, the vessel gives off what it holds.
  outlet.enthalpy = wet_vapour + CO2.excess(enthalpy[1] - wet_vapour, CO2.Fit.dew_rounding);
  outlet.density = outflow.density;
end Accumulator;
