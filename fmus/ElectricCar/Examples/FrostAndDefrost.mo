within ElectricCar.Examples;
model FrostAndDefrost "The reversible circuit frosts for 30 min at 2 degC, and defrosts"
  Plants.ReversibleCircuit circuit(start_temperature = 275.15, ambient_temperature = 275.15,
    ambient_humidity = 0.85, vehicle_speed = 0, inlet_temperature = 275.15, recirculation = 0,
    cabin_dew_point = 275.15, coolant_temperature = 288.15,
    chiller_flow = if defrosting then 10/60000 else 0, mode = if defrosting then 3 else 0,
    airflow = 450/3600, compressor_speed = 4500, eev1_opening = 120, eev2_opening = 98,
    pressure_setpoint = 9e6, reheat = 0, chiller_opening = if defrosting then 1 else 0,
    fan_speed = 0.7, booster = if defrosting then 0.7 else 0) "The circuit"
    annotation(Placement(transformation(extent = {{-10, -10}, {10, 10}})));
  Boolean defrosting = time >= 1800 and time < 1980 "For three minutes";
  output Units.Mass frost_mass = circuit.frost_mass "On the outdoor coil";
  output Units.Power heating_capacity = circuit.heating_capacity "To the cabin air";
  annotation(Icon(graphics = {
    Ellipse(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Polygon(points = {{-35, 60}, {65, 0}, {-35, -60}}, lineColor = {0, 110, 60},
      fillColor = {0, 110, 60}, fillPattern = FillPattern.Solid)}),
    experiment(StopTime = 2400, Tolerance = 1e-6));
end FrostAndDefrost;
