within ElectricCar.Examples;
model RigColdStart "The paper's rig warms 300 m3/h from -20 to 40 degC, with its actuators held"
  Plants.HeatPumpRig rig(start_temperature = 253.15, ambient_temperature = -20,
    inlet_temperature = -20, face_velocity = 3, airflow = 300, compressor_speed = 5019,
    eev1_opening = 88, eev2_opening = 68) "The heat pump"
    annotation(Placement(transformation(extent = {{-10, -10}, {10, 10}})));
  output Units.CelsiusTemperature supply_temperature = rig.supply_temperature "Supply air";
  annotation(Icon(graphics = {
    Ellipse(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Polygon(points = {{-35, 60}, {65, 0}, {-35, -60}}, lineColor = {0, 110, 60},
      fillColor = {0, 110, 60}, fillPattern = FillPattern.Solid)}),
    experiment(StopTime = 1800, Tolerance = 1e-6));
end RigColdStart;
