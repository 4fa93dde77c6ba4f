within ElectricCar.Vehicle;
function lesser "min(a, b), rounded; it is exact where they differ by more than half the width"
  input Real a "One argument";
  input Real b "The other";
  input Real width "Width of the rounding, in their unit";
  output Real y "Result";
algorithm
  y := a - Smooth.ramp(a - b + width/2, width);
end lesser;
