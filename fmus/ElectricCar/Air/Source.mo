within ElectricCar.Air;
model Source "Air that arrives from outside the model"
  input Units.MassFlowRate mass_flow "Dry air";
  input Units.Temperature temperature "Temperature";
  input Units.Ratio humidity_ratio "Mass of water per mass of dry air";
  Interfaces.AirOutlet outlet "To the first part"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
equation
  outlet.mass_flow = mass_flow;
  outlet.temperature = temperature;
  outlet.humidity_ratio = humidity_ratio;
  annotation(Icon(graphics = {
    Ellipse(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 130, 200},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Polygon(points = {{-50, 85}, {100, 0}, {-50, -85}}, lineColor = {0, 130, 200},
      fillColor = {0, 130, 200}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Source;
