within ElectricCar.Circuits;
partial model HeatPump "A CO2 heat pump with secondary throttling, sized as the paper's rig"
  // Calibrated: from scripts/calibrate.py. Assumed: usual for a car, as the paper gives no sizes.
  parameter Units.Temperature start_temperature = 263.15 "Of every part, at rest";
  parameter Units.Mass charge = 0.8 "Refrigerant in the circuit (assumed)";

  parameter Units.Volume displacement = 6.34e-6 "Compressor's swept volume (calibrated)";
  parameter Units.Ratio compressor_efficiency = 0.734 "Isentropic over electric power (calibrated)";
  parameter Units.HeatCapacity shell_capacity = 4500 "Compressor's shell, motor and oil (assumed)";
  parameter Units.ThermalConductance shell_conductance = 14 "Discharge gas to shell (assumed)";
  parameter Units.ThermalConductance shell_loss = 0.5 "Lagged shell to ambient (assumed)";

  parameter Units.Area eev1_area = 5.06e-7 "EEV1's flow area at 100 steps (calibrated)";
  parameter Units.Area eev2_area = 2.7e-7 "EEV2's flow area at 100 steps (calibrated)";
  parameter Real steps_per_fold(unit = "1") = 65 "Steps that multiply an area by e (assumed)";

  parameter Units.Volume cooler_volume = 2e-4 "Each gas cooler, with pipes (calibrated)";
  parameter Units.HeatCapacity cooler_capacity = 1200 "Each gas cooler's metal (assumed)";
  parameter Units.ThermalConductance cooler_air_conductance = 600
    "Each gas cooler's air side, at 0.15 kg/s (assumed)";
  parameter Units.ThermalConductance cooler_film_conductance = 2000
    "Each gas cooler's refrigerant side, at 30 g/s (assumed)";

  parameter Units.Area face_area = 0.4 "Evaporator's face (assumed)";
  parameter Units.Volume evaporator_volume = 8e-4 "Evaporator, with pipes (assumed)";
  parameter Units.HeatCapacity evaporator_capacity = 3500 "Evaporator's metal (assumed)";
  parameter Units.ThermalConductance evaporator_air_conductance = 1000
    "Evaporator's air side, at 1 kg/s (assumed)";
  parameter Units.ThermalConductance evaporator_film_conductance = 8000
    "Evaporator's refrigerant side, at 30 g/s (assumed)";
  parameter Units.FlowResistance suction_resistance = 1.5e6 "0.45 bar at 30 g/s (assumed)";
  parameter Units.Volume accumulator_volume = 1.3e-3 "Accumulator (assumed)";

  parameter Units.HeatCapacity casing_capacity = 10000 "Casing and duct (calibrated)";
  parameter Units.ThermalConductance casing_conductance = 190
    "Supply air to casing, at 0.15 kg/s (calibrated)";
  parameter Units.Time blower_lag = 40 "Blower's time constant (calibrated)";
  parameter Units.Time sensor_lag = 2 "Supply-air sensor's time constant (assumed)";

  Refrigerant.Compressor compressor(displacement = displacement, efficiency = compressor_efficiency,
    shell_capacity = shell_capacity, shell_conductance = shell_conductance,
    loss_conductance = shell_loss, start_temperature = start_temperature,
    ambient_temperature = outdoor_air.temperature) "Compressor"
    annotation(Placement(transformation(origin = {80, -10}, extent = {{-10, 10}, {10, -10}},
      rotation = 90)));
  Refrigerant.DryCoil first_cooler(volume = cooler_volume, wall_capacity = cooler_capacity,
    air_conductance = cooler_air_conductance, refrigerant_conductance = cooler_film_conductance,
    start_temperature = start_temperature, start_pressure = start_pressure,
    start_enthalpy = start_enthalpy) "At the discharge pressure"
    annotation(Placement(transformation(extent = {{50, 20}, {30, 40}})));
  Refrigerant.ExpansionValve eev1(area = eev1_area,
    steps_per_fold = steps_per_fold) "First throttle"
    annotation(Placement(transformation(extent = {{10, 20}, {-10, 40}})));
  Refrigerant.DryCoil second_cooler(volume = cooler_volume, wall_capacity = cooler_capacity,
    air_conductance = cooler_air_conductance, refrigerant_conductance = cooler_film_conductance,
    start_temperature = start_temperature, start_pressure = start_pressure,
    start_enthalpy = start_enthalpy) "At the intermediate pressure"
    annotation(Placement(transformation(extent = {{-30, 20}, {-50, 40}})));
  Refrigerant.ExpansionValve eev2(area = eev2_area,
    steps_per_fold = steps_per_fold) "Second throttle"
    annotation(Placement(transformation(origin = {-80, -10}, extent = {{-10, -10}, {10, 10}},
      rotation = 270)));
  Refrigerant.DryCoil evaporator(cells = 1, nominal_air_flow = 1,
    volume = evaporator_volume, wall_capacity = evaporator_capacity,
    air_conductance = evaporator_air_conductance,
    refrigerant_conductance = evaporator_film_conductance, start_temperature = start_temperature,
    start_pressure = start_pressure, start_enthalpy = start_enthalpy)
    "Without frost; one cell, as the accumulator keeps it wet"
    annotation(Placement(transformation(extent = {{-50, -40}, {-30, -60}})));
  Refrigerant.Pipe suction_line(resistance = suction_resistance) "With the evaporator's friction"
    annotation(Placement(transformation(extent = {{-10, -60}, {10, -40}})));
  Refrigerant.Accumulator accumulator(volume = accumulator_volume, start_pressure = start_pressure,
    start_enthalpy = start_enthalpy) "Accumulator"
    annotation(Placement(transformation(extent = {{30, -60}, {50, -40}})));
  Air.OutdoorAir outdoor_air(face_area = face_area) "Dry outdoor air"
    annotation(Placement(transformation(extent = {{10, -90}, {-10, -70}})));
  Air.Blower blower(lag = blower_lag) "Dry cabin air; its power is left out"
    annotation(Placement(transformation(extent = {{-90, 50}, {-70, 70}})));
  Air.Duct duct(capacity = casing_capacity, conductance = casing_conductance,
    sensor_lag = sensor_lag, start_temperature = start_temperature) "Casing and duct"
    annotation(Placement(transformation(extent = {{70, 50}, {90, 70}})));

  Units.Power heat_delivered = duct.outlet.mass_flow*MoistAir.heat_capacity
    *(duct.outlet.temperature - blower.temperature) "To the cabin air, from inlet to supply";
  Units.Power heat_from_ambient = -evaporator.heat_to_air - compressor.heat_loss
    "Through the evaporator, less the compressor's loss";
  Units.Mass refrigerant_mass = first_cooler.mass + second_cooler.mass + evaporator.mass
    + accumulator.mass "From the pressures and enthalpies; it should stay at the charge";
  Units.Energy stored_energy = compressor.energy + first_cooler.energy + second_cooler.energy
    + evaporator.energy + accumulator.internal_energy + duct.energy "In refrigerant and solids";
protected
  parameter Units.Density mean_density =
    charge/(2*cooler_volume + evaporator_volume + accumulator_volume) "The charge, spread evenly";
  parameter Units.Pressure start_pressure = CO2.Fit.saturationPressure(min(start_temperature, 298))
    "Saturated; a warmer start begins at 25 degC and takes the walls' heat within seconds";
  parameter Units.SpecificEnergy start_enthalpy = CO2.wetEnthalpy(start_pressure, mean_density)
    "The same everywhere";
  parameter Real smallest = min({start_temperature, charge, displacement, compressor_efficiency,
    shell_capacity, shell_conductance, eev1_area, eev2_area, steps_per_fold, cooler_volume,
    cooler_capacity, cooler_air_conductance, cooler_film_conductance, face_area, evaporator_volume,
    evaporator_capacity, evaporator_air_conductance, evaporator_film_conductance,
    suction_resistance, accumulator_volume, casing_capacity, blower_lag, sensor_lag})
    "Of the parameters that must be positive";
initial equation
  assert(smallest > 0,
    "A size, capacity or lag of the heat pump is not above zero; check the parameters");
  assert(compressor_efficiency <= 1, "compressor_efficiency is above 1; give it as a fraction");
  assert(mean_density < 700,
    "The charge all but fills the circuit with liquid; keep it below 700 kg/m3 of all volumes");
equation
  connect(compressor.discharge, first_cooler.inlet)
    annotation(Line(points = {{80, 0}, {80, 30}, {50, 30}}, color = {0, 110, 60}));
  connect(first_cooler.outlet, eev1.inlet)
    annotation(Line(points = {{30, 30}, {10, 30}}, color = {0, 110, 60}));
  connect(eev1.outlet, second_cooler.inlet)
    annotation(Line(points = {{-10, 30}, {-30, 30}}, color = {0, 110, 60}));
  connect(second_cooler.outlet, eev2.inlet)
    annotation(Line(points = {{-50, 30}, {-80, 30}, {-80, 0}}, color = {0, 110, 60}));
  connect(eev2.outlet, evaporator.inlet)
    annotation(Line(points = {{-80, -20}, {-80, -50}, {-50, -50}}, color = {0, 110, 60}));
  connect(evaporator.outlet, suction_line.inlet)
    annotation(Line(points = {{-30, -50}, {-10, -50}}, color = {0, 110, 60}));
  connect(suction_line.outlet, accumulator.inlet)
    annotation(Line(points = {{10, -50}, {30, -50}}, color = {0, 110, 60}));
  connect(accumulator.outlet, compressor.suction)
    annotation(Line(points = {{50, -50}, {80, -50}, {80, -20}}, color = {0, 110, 60}));

  connect(outdoor_air.outlet, evaporator.air_inlet)
    annotation(Line(points = {{-10, -80}, {-34, -80}, {-34, -60}}, color = {0, 130, 200}));
  connect(blower.outlet, second_cooler.air_inlet)
    annotation(Line(points = {{-70, 60}, {-46, 60}, {-46, 40}}, color = {0, 130, 200}));
  connect(second_cooler.air_outlet, first_cooler.air_inlet)
    annotation(Line(points = {{-34, 40}, {-34, 60}, {34, 60}, {34, 40}}, color = {0, 130, 200}));
  connect(first_cooler.air_outlet, duct.inlet)
    annotation(Line(points = {{46, 40}, {46, 60}, {70, 60}}, color = {0, 130, 200}));
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 0, 0},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Rectangle(extent = {{-60, -60}, {60, 60}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Ellipse(extent = {{35, -25}, {85, 25}}, lineColor = {0, 110, 60}, fillColor = {255, 255, 255},
      fillPattern = FillPattern.Solid),
    Polygon(points = {{-80, 25}, {-40, 25}, {-80, -25}, {-40, -25}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end HeatPump;
