within ElectricCar.Interfaces;
connector CoolantInlet "Water and glycol that enter; a pump sets the flow, which never turns"
  input Units.MassFlowRate mass_flow "Mass flow";
  input Units.Temperature temperature "Temperature";
  annotation(Icon(graphics = {
    Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {200, 110, 0},
      fillColor = {200, 110, 0}, fillPattern = FillPattern.Solid)}));
end CoolantInlet;
