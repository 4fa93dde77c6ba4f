within ElectricCar.Media.CO2;
function restingPressure "The pressure in a closed vessel, above the critical point too"
  input Units.Temperature temperature "Temperature";
  input Units.Density density "Mean density";
  output Units.Pressure pressure "Pressure";
protected
  Fit.Isobar line "Coefficients at the pressure that is tried";
  State fluid "The state there";
algorithm
  pressure := 10e6;
  for i in 1:22 loop
    line := Fit.isobar(pressure);
    fluid := state(line, enthalpyAt(line, density));
    pressure := pressure + sign(temperature - fluid.temperature)*10e6*0.5^i;
  end for;
end restingPressure;
