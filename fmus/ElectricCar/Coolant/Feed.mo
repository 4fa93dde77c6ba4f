within ElectricCar.Coolant;
model Feed "Coolant that arrives from a loop outside the model"
  input Units.VolumeFlowRate volume_flow "Volume flow";
  input Units.Temperature temperature "Temperature";
  Interfaces.CoolantOutlet outlet "To the first part"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
equation
  outlet.mass_flow = Media.Glycol.density*max(volume_flow, 0);
  outlet.temperature = temperature;
  annotation(Icon(graphics = {
    Ellipse(extent = {{-100, -100}, {100, 100}}, lineColor = {200, 110, 0},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Polygon(points = {{-50, 85}, {100, 0}, {-50, -85}}, lineColor = {200, 110, 0},
      fillColor = {200, 110, 0}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Feed;
