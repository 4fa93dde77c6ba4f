within ElectricCar.Thermal;
model Reservoir "A temperature that no heat can change, such as the weather's"
  input Units.Temperature temperature "Temperature";
  Interfaces.HeatPort port "To what exchanges heat with it"
    annotation(Placement(transformation(extent = {{-10, -110}, {10, -90}})));
equation
  port.temperature = temperature;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {190, 0, 0},
      fillColor = {200, 230, 250}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, 110}, {150, 150}}, textString = "%name")}));
end Reservoir;
