within ElectricCar.Air;
model Casing "A car's HVAC casing and ducts: they store heat, and lose some of it"
  extends Passage(
    capacity = 3000 "Estimate",
    approach = 0.15 "Estimate",
    conductance = 2 "Estimate",
    other_gain = 0);
equation
  outlet.humidity_ratio = inlet.humidity_ratio;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -40}, {100, 40}}, lineColor = {0, 130, 200},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid)}));
end Casing;
