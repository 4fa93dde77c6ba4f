within ElectricCar.Media.CO2;
function excess "max(x, 0) and its slope, rounded within +-width and exact outside"
  input Units.SpecificEnergy x "Distance beyond a saturation line";
  input Units.SpecificEnergy width "Half-width of the rounding";
  output Units.SpecificEnergy y "Result";
  output Units.Ratio slope "Derivative by x";
algorithm
  slope := if x > width then 1 elseif x < -width then 0 else 0.5 + 0.5*x/width;
  y := if x > width then x else width*slope*slope;
end excess;
