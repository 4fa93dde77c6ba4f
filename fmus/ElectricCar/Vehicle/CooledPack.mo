within ElectricCar.Vehicle;
partial model CooledPack "The battery, its coolant loop and the drive's, and a branch to a chiller"
  parameter Units.Temperature start_temperature = 293.15 "Of the pack and its coolant";
  parameter Units.Temperature drive_start_temperature = 293.15 "Of all other coolant";
  parameter Units.Ratio start_charge(min = 0, max = 1) = 0.8 "State of charge at the start";
  // Calibrated on a BMW i3 with 96 cells of 60 Ah, by scripts/validate/trip_fits.py.
  parameter Units.ElectricCharge usable_charge = 187000 "Between empty and full (calibrated)";
  parameter Units.Voltage empty_voltage = 344.5 "At rest (calibrated)";
  parameter Units.Voltage full_voltage = 393.1 "At rest (calibrated)";
  parameter Units.Resistance resistance = 0.0975 "At 25 degC (calibrated)";
  parameter Units.HeatCapacity cell_capacity = 111800 "Of all cells (calibrated)";
  parameter Units.HeatCapacity housing_capacity = 90600 "Frames, cold plate and tray (calibrated)";
  parameter Units.ThermalConductance cell_conductance = 437 "Cells to housing (calibrated)";
  parameter Units.ThermalConductance housing_loss = 20.4 "To the outside (calibrated)";
  parameter Units.TemperatureDifference activation = 3100
    "From that pack's 174 mOhm near 2 degC and 60 mOhm near 31 degC";
  parameter Units.Voltage plating_voltage = 15 "That pack's rise in hard braking, below 15 degC";
  parameter Units.Power rated_charge = 52e3 "The most that it was seen to take";
  parameter Units.Power rated_discharge = 140e3 "Just above the most that it was seen to give";
  // That car's pack is cooled by refrigerant, so all about the coolant is assumed.
  parameter Units.VolumeFlowRate pump_flow = 10e-3/60 "Of each of the three pumps (assumed)";
  parameter Units.ThermalConductance plate_conductance = 400 "Coolant to housing (assumed)";
  parameter Units.ThermalConductance radiator_conductance = 300 "When open (assumed)";
  parameter Units.Temperature thermostat = 323.15 "At which the radiator is half open (assumed)";
  parameter Units.ThermalConductance hose_loss = 5 "From the drive's loop (assumed)";

  input Units.Power battery_power(start = 5000) "Drawn at the terminals by all consumers";
  input Units.Temperature ambient_temperature(start = 293.15) "Outside air";
  input Units.Power drive_heat(start = 500) "From the drive unit into its coolant";
  input Units.Power chiller_heat(start = 0) "That the chiller takes from the coolant";
  input Units.Ratio battery_cooling(start = 0) "1 joins the pack's loop to the chiller";
  input Units.Ratio heat_recovery(start = 0) "1 joins the drive's loop to the chiller";
  input Units.Ratio battery_warming(start = 0) "1 joins the drive's loop to the pack's";

  output Units.Temperature battery_temperature = cells.temperature "Cells";
  output Units.Ratio state_of_charge = cells.state_of_charge "Share of the usable charge";
  output Units.Energy stored_energy = cells.stored_energy "Chemical, above empty";
  output Units.Energy usable_energy = cells.usable_energy "The same when full";
  output Units.Power charge_limit = cells.charge_limit "Most that it may take";
  output Units.Power discharge_limit = cells.discharge_limit "Most that it may give";
  output Units.Temperature drive_coolant_temperature = drive_loop.temperature "To the drive unit";
  output Units.Temperature coolant_temperature = chiller_loop.temperature "To the chiller";
  output Units.VolumeFlowRate chiller_flow = pump_flow "Through the chiller";

  Cells cells(capacity = cell_capacity, start_temperature = start_temperature,
    usable_charge = usable_charge, empty_voltage = empty_voltage, full_voltage = full_voltage,
    rated_resistance = resistance, activation = activation, plating_voltage = plating_voltage,
    taper = 0.1, lowest_voltage = 0.75*empty_voltage,
    rated_charge = rated_charge, rated_discharge = rated_discharge, start_charge = start_charge,
    power = battery_power) "Cells; the taper and the lowest voltage are assumed"
    annotation(Placement(transformation(extent = {{-90, 70}, {-70, 90}})));
  Thermal.Link frames(conductance = cell_conductance) "Cells to housing"
    annotation(Placement(transformation(extent = {{-70, 50}, {-50, 70}})));
  Thermal.Lump housing(capacity = housing_capacity, start_temperature = start_temperature,
    gain = 0) "Housing"
    annotation(Placement(transformation(extent = {{-50, 70}, {-30, 90}})));
  Thermal.Link insulation(conductance = housing_loss) "Housing to outside"
    annotation(Placement(transformation(extent = {{-10, 50}, {10, 70}})));
  Thermal.Reservoir outside(temperature = ambient_temperature) "Weather"
    annotation(Placement(transformation(extent = {{40, 70}, {60, 90}})));
  Coolant.Jacket plate(conductance = plate_conductance) "Cold plate"
    annotation(Placement(transformation(extent = {{-50, 20}, {-30, 40}})));
  Coolant.Jacket radiator(conductance = hose_loss
    + radiator_conductance*Smooth.step(drive_loop.temperature - thermostat, Corners.thermostat))
    "Radiator, behind a wax thermostat"
    annotation(Placement(transformation(extent = {{40, 20}, {60, 40}})));
  Coolant.Tank pack_loop(volume = 3e-3, start_temperature = start_temperature, branches = 3,
    pumped = {pump_flow, cooling, warming}) "The pack's coolant"
    annotation(Placement(transformation(extent = {{-50, -20}, {-30, 0}})));
  Coolant.Tank drive_loop(volume = 4e-3, start_temperature = drive_start_temperature, branches = 3,
    pumped = {pump_flow, recovery, warming}, drawn = -drive_heat) "The drive's coolant"
    annotation(Placement(transformation(extent = {{40, -20}, {60, 0}})));
  Coolant.Tank chiller_loop(volume = 2e-3, start_temperature = drive_start_temperature,
    branches = 2, pumped = {cooling, recovery}, drawn = chiller_heat) "The chiller's coolant"
    annotation(Placement(transformation(extent = {{-10, -80}, {10, -60}})));

  // The terms of the balance. No equation uses the stored heat, so it can be checked.
  Units.Voltage voltage = cells.voltage "At the terminals";
  Units.Current current = cells.current "Negative while charging";
  Units.Energy stored_heat = cells.energy + housing.energy + pack_loop.energy + drive_loop.energy
    + chiller_loop.energy "Above 0 degC";
  Units.Power ambient_loss = outside.port.heat_flow "Through housing, hoses and radiator";
protected
  Units.VolumeFlowRate cooling = pump_flow*Smooth.share(battery_cooling) "Pack and chiller";
  Units.VolumeFlowRate recovery = pump_flow*Smooth.share(heat_recovery) "Drive and chiller";
  Units.VolumeFlowRate warming = pump_flow*Smooth.share(battery_warming) "Drive and pack";
equation
  connect(cells.port, frames.port_a)
    annotation(Line(points = {{-80, 70}, {-80, 60}, {-70, 60}}, color = {190, 0, 0}));
  connect(frames.port_b, housing.port)
    annotation(Line(points = {{-50, 60}, {-40, 60}, {-40, 70}}, color = {190, 0, 0}));
  connect(housing.port, insulation.port_a)
    annotation(Line(points = {{-40, 70}, {-40, 60}, {-10, 60}}, color = {190, 0, 0}));
  connect(insulation.port_b, outside.port)
    annotation(Line(points = {{10, 60}, {50, 60}, {50, 70}}, color = {190, 0, 0}));
  connect(plate.wall, housing.port)
    annotation(Line(points = {{-40, 40}, {-40, 70}}, color = {190, 0, 0}));
  connect(radiator.wall, outside.port)
    annotation(Line(points = {{50, 40}, {50, 70}}, color = {190, 0, 0}));
  connect(pack_loop.outlet[1], plate.inlet)
    annotation(Line(points = {{-30, -10}, {-26, -10}, {-26, 6}, {-56, 6}, {-56, 30}, {-50, 30}},
      color = {200, 110, 0}));
  connect(plate.outlet, pack_loop.inlet[1])
    annotation(Line(points = {{-30, 30}, {-24, 30}, {-24, 12}, {-62, 12}, {-62, -10}, {-50, -10}},
      color = {200, 110, 0}));
  connect(drive_loop.outlet[1], radiator.inlet)
    annotation(Line(points = {{60, -10}, {64, -10}, {64, 6}, {34, 6}, {34, 30}, {40, 30}},
      color = {200, 110, 0}));
  connect(radiator.outlet, drive_loop.inlet[1])
    annotation(Line(points = {{60, 30}, {66, 30}, {66, 12}, {28, 12}, {28, -10}, {40, -10}},
      color = {200, 110, 0}));
  connect(pack_loop.outlet[2], chiller_loop.inlet[1])
    annotation(Line(points = {{-30, -10}, {-20, -10}, {-20, -70}, {-10, -70}},
      color = {200, 110, 0}));
  connect(chiller_loop.outlet[1], pack_loop.inlet[2])
    annotation(Line(points = {{10, -70}, {20, -70}, {20, -92}, {-62, -92}, {-62, -10}, {-50, -10}},
      color = {200, 110, 0}));
  connect(drive_loop.outlet[2], chiller_loop.inlet[2])
    annotation(Line(points = {{60, -10}, {70, -10}, {70, -50}, {-14, -50}, {-14, -70}, {-10, -70}},
      color = {200, 110, 0}));
  connect(chiller_loop.outlet[2], drive_loop.inlet[2])
    annotation(Line(points = {{10, -70}, {28, -70}, {28, -10}, {40, -10}}, color = {200, 110, 0}));
  connect(pack_loop.outlet[3], drive_loop.inlet[3])
    annotation(Line(points = {{-30, -10}, {40, -10}}, color = {200, 110, 0}));
  connect(drive_loop.outlet[3], pack_loop.inlet[3])
    annotation(Line(points = {{60, -10}, {70, -10}, {70, -36}, {-62, -36}, {-62, -10}, {-50, -10}},
      color = {200, 110, 0}));
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -60}, {85, 60}}, lineColor = {0, 0, 0},
      fillColor = {170, 220, 170}, fillPattern = FillPattern.Solid),
    Rectangle(extent = {{85, -25}, {100, 25}}, lineColor = {0, 0, 0}, fillColor = {0, 0, 0},
      fillPattern = FillPattern.Solid),
    Line(points = {{-100, -80}, {100, -80}}, color = {200, 110, 0}),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end CooledPack;
