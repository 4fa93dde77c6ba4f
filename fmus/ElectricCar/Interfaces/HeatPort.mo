within ElectricCar.Interfaces;
connector HeatPort "A temperature, and the heat that flows into the component there"
  Units.Temperature temperature "Temperature";
  flow Units.Power heat_flow "Into the component";
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {190, 0, 0},
      fillColor = {190, 0, 0}, fillPattern = FillPattern.Solid)}));
end HeatPort;
