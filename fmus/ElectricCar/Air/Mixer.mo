within ElectricCar.Air;
model Mixer "Joins two streams of air. At rest it shows the bypass"
  Interfaces.AirInlet inlet "From an exchanger"
    annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
  Interfaces.AirInlet bypass "From the flap before it"
    annotation(Placement(transformation(extent = {{-10, 90}, {10, 110}})));
  Interfaces.AirOutlet outlet "Both"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
protected
  Units.Ratio share = inlet.mass_flow/max(outlet.mass_flow, 1e-4) "Of the exchanger's air";
equation
  outlet.mass_flow = inlet.mass_flow + bypass.mass_flow;
  outlet.temperature = bypass.temperature + share*(inlet.temperature - bypass.temperature);
  outlet.humidity_ratio = bypass.humidity_ratio
    + share*(inlet.humidity_ratio - bypass.humidity_ratio);
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 130, 200},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Line(points = {{-100, 0}, {100, 0}, {0, 0}, {0, 100}}, color = {0, 130, 200}),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Mixer;
