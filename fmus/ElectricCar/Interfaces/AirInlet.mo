within ElectricCar.Interfaces;
connector AirInlet "Moist air that enters; it never flows back"
  input Units.MassFlowRate mass_flow "Dry air";
  input Units.Temperature temperature "Temperature";
  input Units.Ratio humidity_ratio "Mass of water per mass of dry air";
  annotation(Icon(graphics = {
    Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {0, 130, 200},
      fillColor = {0, 130, 200}, fillPattern = FillPattern.Solid)}));
end AirInlet;
