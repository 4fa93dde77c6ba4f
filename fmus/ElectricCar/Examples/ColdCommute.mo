within ElectricCar.Examples;
model ColdCommute "Stop and go at -10 degC: the drive's losses warm the pack, which then takes more"
  constant Units.Temperature ambient = 263.15 "Outdoor air";
  Plants.CarDrivetrain drivetrain(start_temperature = ambient, ambient_temperature = ambient,
    vehicle_speed = 10*(1 - cos(time/10)), acceleration = 0, slope = 0,
    charge_limit = battery.charge_limit,
    drive_coolant_temperature = battery.drive_coolant_temperature) "The drivetrain"
    annotation(Placement(transformation(extent = {{-40, -10}, {-20, 10}})));
  Plants.CarBattery battery(start_temperature = ambient, drive_start_temperature = ambient,
    ambient_temperature = ambient, battery_power = drivetrain.drive_power + 450,
    drive_heat = drivetrain.drive_heat, chiller_heat = 0, battery_cooling = 0, heat_recovery = 0,
    battery_warming = 1) "The battery and the coolant loops"
    annotation(Placement(transformation(extent = {{20, -10}, {40, 10}})));
  output Units.Temperature battery_temperature = battery.battery_temperature "Cells";
  output Units.Power charge_limit = battery.charge_limit "Most that the battery may take";
  annotation(Icon(graphics = {
    Ellipse(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Polygon(points = {{-35, 60}, {65, 0}, {-35, -60}}, lineColor = {0, 110, 60},
      fillColor = {0, 110, 60}, fillPattern = FillPattern.Solid)}),
    experiment(StopTime = 1800, Tolerance = 1e-6));
end ColdCommute;
