within ElectricCar.Vehicle;
partial model Drive "A car on the road, with its drive unit and brakes"
  parameter Units.Temperature start_temperature = 293.15 "Of the drive unit";
  // Calibrated on a BMW i3, by scripts/validate/trip_fits.py.
  parameter Units.Mass mass = 1430 "With driver and load (calibrated)";
  parameter Units.Ratio rolling_coefficient = 0.0096 "At 20 degC (calibrated)";
  parameter Real cold_rolling(unit = "1/K") = 0.049 "Its rise for each kelvin colder (calibrated)";
  parameter Units.Area drag_area = 0.588 "Drag coefficient times frontal area (calibrated)";
  parameter Units.Ratio loss_share = 0.056 "Of the power that passes, either way (calibrated)";
  parameter Real copper_loss(unit = "W/N2") = 2.6e-4 "With the square of the force (calibrated)";
  parameter Units.Power running_loss = 780 "Whenever the car moves (calibrated)";
  parameter Units.HeatCapacity unit_capacity = 35e3 "Motor, gear and inverter (assumed)";
  parameter Units.ThermalConductance jacket_conductance = 150 "To the coolant (assumed)";
  parameter Units.ThermalConductance unit_loss = 8 "To the outside (assumed)";
  parameter Units.Time response = 0.7 "Of the driver (assumed)";
  parameter Units.Time jacket_lag = 10 "Of the heat that the coolant gets (assumed)";

  input Units.Velocity vehicle_speed(start = 14) "That the driver follows";
  input Units.Acceleration acceleration(start = 0) "Of that speed over the coming second, if known";
  input Units.Ratio slope(start = 0) "Rise over run";
  input Units.Temperature ambient_temperature(start = 293.15) "Outside air";
  input Units.Power charge_limit(start = 50e3) "Most that the battery may take";
  input Units.Temperature drive_coolant_temperature(start = 293.15) "Coolant before the unit";

  output Units.Power drive_power = shaft_power + loss "Electric; negative in recuperation";
  output Units.Power drive_heat(start = 0, fixed = true, nominal = 1e4) "Into the coolant";
  output Units.Temperature drive_temperature = drive_unit.temperature "Drive unit";

  Road road(mass = mass, rotating_share = 0.05, rolling_coefficient = rolling_coefficient,
    cold_rolling = cold_rolling, drag_area = drag_area, response = response,
    target = max(vehicle_speed, 0), announced = acceleration, slope = slope,
    ambient = ambient_temperature) "Road load"
    annotation(Placement(transformation(extent = {{-70, -10}, {-50, 10}})));
  Thermal.Lump drive_unit(capacity = unit_capacity, start_temperature = start_temperature,
    gain = loss - drive_heat) "Motor, gear and inverter"
    annotation(Placement(transformation(extent = {{-10, 10}, {10, 30}})));
  Thermal.Link casing(conductance = unit_loss) "Drive unit to outside"
    annotation(Placement(transformation(extent = {{20, -10}, {40, 10}})));
  Thermal.Reservoir outside(temperature = ambient_temperature) "Weather"
    annotation(Placement(transformation(extent = {{50, 10}, {70, 30}})));

  // The terms of the balance. No equation uses the stored energy, so it can be checked.
  Units.Power brake_power = Smooth.ramp(-road.power - max(charge_limit, 0), Corners.power)
    "What the battery cannot take goes into the friction brakes";
  Units.Power road_power = (road.rolling + road.drag + road.climbing)*road.speed "Road load";
  Units.Power loss = loss_share*(sqrt(shaft_power^2 + Corners.power^2) - Corners.power)
    + (copper_loss*shaft_power^2 + running_loss*road.speed^2)/(road.speed^2 + Corners.creep^2)
    "Of the drive unit";
  Units.Power ambient_loss = outside.port.heat_flow "From the drive unit";
  Units.Energy stored_energy = road.kinetic_energy - road.arrears + drive_unit.energy
    "Motion and heat";
protected
  Units.Power shaft_power = road.power + brake_power "Of the drive unit";
equation
  jacket_lag*der(drive_heat) =
    jacket_conductance*(drive_unit.temperature - drive_coolant_temperature) - drive_heat;
  connect(drive_unit.port, casing.port_a)
    annotation(Line(points = {{0, 10}, {0, 0}, {20, 0}}, color = {190, 0, 0}));
  connect(casing.port_b, outside.port)
    annotation(Line(points = {{40, 0}, {60, 0}, {60, 10}}, color = {190, 0, 0}));
  annotation(Icon(graphics = {
    Ellipse(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 0, 0},
      fillColor = {215, 215, 215}, fillPattern = FillPattern.Solid),
    Text(extent = {{-60, -60}, {60, 60}}, textString = "M"),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Drive;
