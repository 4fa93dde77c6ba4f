within ElectricCar.Coolant;
model Jacket "A channel in which the coolant approaches a wall's temperature; it stores no heat"
  input Units.ThermalConductance conductance "Between coolant and wall";
  Interfaces.CoolantInlet inlet "Coolant before"
    annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
  Interfaces.CoolantOutlet outlet "Coolant after"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
  Interfaces.HeatPort wall "What is cooled or warmed"
    annotation(Placement(transformation(extent = {{-10, 90}, {10, 110}})));
protected
  Units.ThermalConductance rate = inlet.mass_flow*Media.Glycol.heat_capacity "Of the coolant";
equation
  outlet.mass_flow = inlet.mass_flow;
  outlet.temperature = wall.temperature
    + (inlet.temperature - wall.temperature)*exp(-conductance/max(rate, 1));
  wall.heat_flow = rate*(outlet.temperature - inlet.temperature);
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -60}, {100, 100}}, lineColor = {0, 0, 0},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Line(points = {{-100, 0}, {-60, 0}, {-60, 70}, {-20, 70}, {-20, -30}, {20, -30}, {20, 70},
      {60, 70}, {60, 0}, {100, 0}}, color = {200, 110, 0}),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Jacket;
