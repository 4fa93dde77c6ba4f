within ElectricCar.Cabin;
model Surroundings "The conditions that all surfaces share"
  parameter Units.Temperature start_temperature "Temperature at the start";
  input Units.Temperature ambient "Outside air, and the surroundings that radiate";
  input Units.Velocity vehicle_speed "Speed through the air";
  input Units.HeatFlux solar_irradiance "Outside, on a horizontal plane";
  input Units.Velocity air_speed[Zones.count] "In each zone";
  input Units.HeatFlux irradiation "Long-wave radiation inside the cabin";
  input Units.Ratio humidity_ratio "Of the cabin's air";
  annotation(Icon(graphics = {
    Ellipse(extent = {{-70, -70}, {70, 70}}, lineColor = {200, 110, 0},
      fillColor = {255, 220, 90}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Surroundings;
