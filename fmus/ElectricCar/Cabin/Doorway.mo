within ElectricCar.Cabin;
model Doorway "An open door: the colder air flows through its lower half, and the warmer back above"
  parameter Units.Length width = 0.9 "Of the opening (estimate)";
  parameter Units.Length height = 1 "Of the opening (estimate)";
  parameter Units.Ratio discharge = 0.6 "Discharge coefficient of a sharp edge";
  parameter Units.Velocity breeze = 0.1 "Mean speed in either half without buoyancy (estimate)";
  constant Units.Acceleration gravity = 9.81 "Gravity";
  input Units.Ratio opening "0 is shut, and 1 is wide open";
  input Units.Temperature inside "Cabin air";
  input Units.Temperature outside "Outside air";
  Units.VolumeFlowRate exchange = opening*width*height/2*sqrt(buoyant + breeze^2) "Each way";
protected
  // Bernoulli's equation, integrated from the neutral plane to the sill
  Real buoyant(unit = "m2/s2") = (2*discharge/3)^2*gravity*height
    *sqrt((inside - outside)^2 + Corners.buoyancy^2)/((inside + outside)/2) "Mean speed, squared";
  annotation(Icon(graphics = {
    Polygon(points = {{-90, -90}, {-90, 10}, {-20, 90}, {90, 90}, {90, -90}}, lineColor = {0, 0, 0},
      fillColor = {215, 215, 215}, fillPattern = FillPattern.Solid),
    Polygon(points = {{-70, 10}, {-12, 75}, {75, 75}, {75, 10}}, lineColor = {0, 0, 0},
      fillColor = {200, 230, 250}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Doorway;
