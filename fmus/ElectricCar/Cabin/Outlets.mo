within ElectricCar.Cabin;
model Outlets "Where the supplied air goes, between tri-level and face vents only"
  // All vectors are estimates, in the order of Zones. The demister ends in the front head zone.
  constant Units.Ratio tri_level_share[Zones.count] = {0.25, 0.2, 0.4, 0, 0, 0.15}
    "Share of the air";
  constant Units.Ratio vent_share[Zones.count] = {0.25, 0.55, 0, 0.1, 0.1, 0} "Share of the air";
  constant Units.Velocity tri_level_speed[Zones.count] = {0.2, 0.22, 0.35, 0.12, 0.12, 0.2}
    "At rated_flow";
  constant Units.Velocity vent_speed[Zones.count] = {0.6, 0.8, 0.15, 0.3, 0.35, 0.1}
    "At rated_flow";
  constant Units.MassFlowRate rated_flow = 0.1 "About 300 m3/h";
  parameter Units.Ratio demister_effectiveness = 0.4
    "How far the jet cools to the glass (estimate)";

  Interfaces.AirInlet inlet "Supplied air"
    annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
  input Units.Ratio vent "0 is tri-level, 1 is face vents only";
  input Units.Temperature windshield_temperature "Inner surface";

  Units.MassFlowRate supply[Zones.count] =
    inlet.mass_flow*((1 - vent)*tri_level_share + vent*vent_share) "Air into each zone";
  Units.Velocity speed[Zones.count] =
    inlet.mass_flow/rated_flow*((1 - vent)*tri_level_speed + vent*vent_speed)
    "Air speed at the occupants";
  Units.Power demisting = demister_effectiveness*(1 - vent)*tri_level_share[Zones.front_head]
    *inlet.mass_flow*MoistAir.heat_capacity*(inlet.temperature - windshield_temperature)
    "Heat that the demister's jet leaves in the windshield";
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -60}, {100, 60}}, lineColor = {0, 130, 200},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Line(points = {{-70, 20}, {70, 20}}, color = {0, 130, 200}),
    Line(points = {{-70, -20}, {70, -20}}, color = {0, 130, 200}),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Outlets;
