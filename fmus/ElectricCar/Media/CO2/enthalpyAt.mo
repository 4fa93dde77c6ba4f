within ElectricCar.Media.CO2;
function enthalpyAt "The enthalpy at a density, in any phase; by bisection, so for start values"
  input Fit.Isobar line "Coefficients at the pressure";
  input Units.Density density "Mean density";
  output Units.SpecificEnergy enthalpy "Specific enthalpy";
protected
  State fluid "The state that is tried";
algorithm
  enthalpy := 4e5;
  for i in 1:26 loop
    fluid := state(line, enthalpy);
    enthalpy := enthalpy + sign(fluid.density - density)*4e5*0.5^i;
  end for;
end enthalpyAt;
