within ElectricCar.Interfaces;
connector CoolantOutlet "Water and glycol that leave; a pump sets the flow, which never turns"
  output Units.MassFlowRate mass_flow "Mass flow";
  output Units.Temperature temperature "Temperature";
  annotation(Icon(graphics = {
    Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {200, 110, 0},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid)}));
end CoolantOutlet;
