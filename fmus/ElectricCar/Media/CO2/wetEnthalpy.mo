within ElectricCar.Media.CO2;
function wetEnthalpy "Enthalpy of a mixture of liquid and vapour; thin vapour is extrapolated"
  input Units.Pressure pressure "Pressure, below the critical one";
  input Units.Density density "Mean density";
  output Units.SpecificEnergy enthalpy "Specific enthalpy";
protected
  Fit.Isobar line = Fit.isobar(pressure) "Coefficients at the pressure";
algorithm
  enthalpy := line.bubble_enthalpy + (1/density - line.volume_bubble)*pressure/line.volume_dome;
end wetEnthalpy;
