within ElectricCar.Air;
model OutdoorAir "Air through the front of the car, at a given speed"
  parameter Units.Area face_area "Of the outdoor exchanger";
  input Units.Velocity velocity "At the face";
  input Units.Temperature temperature "Ambient";
  input Units.Ratio humidity_ratio = 0 "Ambient";
  Interfaces.AirOutlet outlet "To the outdoor exchanger"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
equation
  outlet.mass_flow = face_area*max(velocity, 0)
    *MoistAir.pressure/(MoistAir.gas_constant*temperature);
  outlet.temperature = temperature;
  outlet.humidity_ratio = humidity_ratio;
  annotation(Icon(graphics = {
    Ellipse(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 130, 200},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Polygon(points = {{-30, 85}, {30, 85}, {-30, -85}, {30, -85}}, lineColor = {0, 130, 200},
      fillColor = {0, 130, 200}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end OutdoorAir;
