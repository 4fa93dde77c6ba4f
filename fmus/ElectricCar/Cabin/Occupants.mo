within ElectricCar.Cabin;
model Occupants "Seated adults as sources of heat and water; the front seats fill first"
  parameter Units.Power sensible_heat = 75 "Each; two thirds of 1.1 met on 1.8 m2";
  parameter Units.MassFlowRate vapour = 0.055/3600 "Each; the other third, as 55 g/h";
  constant Units.Ratio body[3] = {0.25, 0.5, 0.25} "Share of head, torso and feet (estimate)";
  input Units.Ratio count "Number of occupants";
  Units.Power heat[Zones.count] = sensible_heat*cat(1, min(count, 2)*body, max(count - 2, 0)*body)
    "Heat into each zone";
  Units.MassFlowRate water = count*vapour "Breath and perspiration";
  annotation(Icon(graphics = {
    Ellipse(extent = {{-30, 40}, {30, 100}}, lineColor = {0, 0, 0}, fillColor = {255, 255, 255},
      fillPattern = FillPattern.Solid),
    Polygon(points = {{-60, -100}, {-50, 30}, {50, 30}, {60, -100}}, lineColor = {0, 0, 0},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Occupants;
