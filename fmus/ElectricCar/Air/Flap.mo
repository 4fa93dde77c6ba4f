within ElectricCar.Air;
model Flap "Leads a share of the air through an exchanger, and the rest past it"
  input Units.Ratio position "Share that goes through the exchanger";
  Interfaces.AirInlet inlet "All the air"
    annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
  Interfaces.AirOutlet outlet "To the exchanger"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
  Interfaces.AirOutlet bypass "Past it"
    annotation(Placement(transformation(extent = {{-10, 90}, {10, 110}})));
equation
  outlet.mass_flow = position*inlet.mass_flow;
  outlet.temperature = inlet.temperature;
  outlet.humidity_ratio = inlet.humidity_ratio;
  bypass.mass_flow = inlet.mass_flow - outlet.mass_flow;
  bypass.temperature = inlet.temperature;
  bypass.humidity_ratio = inlet.humidity_ratio;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 130, 200},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Line(points = {{70, 70}, {-60, -20}}, color = {0, 130, 200}),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Flap;
