within ElectricCar.Interfaces;
connector AirOutlet "Moist air that leaves; it never flows back"
  output Units.MassFlowRate mass_flow "Dry air";
  output Units.Temperature temperature "Temperature";
  output Units.Ratio humidity_ratio "Mass of water per mass of dry air";
  annotation(Icon(graphics = {
    Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {0, 130, 200},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid)}));
end AirOutlet;
