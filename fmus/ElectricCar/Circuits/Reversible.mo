within ElectricCar.Circuits;
partial model Reversible "A car's CO2 circuit that heats, cools, dries, defrosts and chills"
  // Calibrated: on a measured air conditioner, by scripts/validate. Rig: as in HeatPump.
  parameter Units.Temperature start_temperature = 263.15 "Of every part, at rest";
  parameter Units.Mass charge = 0.7 "Refrigerant in the circuit (the middle of those measured)";

  parameter Units.Volume displacement = 5.8e-6 "Compressor's swept volume (as measured)";
  parameter Units.Ratio compressor_efficiency = 0.608
    "Isentropic over electric power, before blow-by (calibrated)";
  parameter Real blow_by(unit = "1/Pa") = 7.94e-8 "Per lift above 5 MPa (calibrated)";
  parameter Units.HeatCapacity shell_capacity = 4500 "Compressor's shell, motor and oil (rig)";
  parameter Units.ThermalConductance shell_conductance = 14 "Discharge gas to shell (rig)";
  parameter Units.ThermalConductance shell_loss = 9.84 "Shell to ambient (calibrated)";

  parameter Units.Area eev1_area = 5.06e-7 "EEV1's flow area at 100 steps (rig)";
  parameter Units.Area eev2_area = 2.7e-7 "EEV2's flow area at 100 steps (rig)";
  parameter Real steps_per_fold(unit = "1") = 65 "Steps that multiply an area by e (rig)";
  parameter Units.Area metering_area = 1.2e-6 "Each of the other three, fully open (assumed)";
  parameter Units.FlowResistance suction_resistance = 1.5e6 "Outdoor coil to accumulator (rig)";
  parameter Units.FlowResistance hot_gas_resistance = 5e6 "Gas cooler to outdoor coil (assumed)";
  parameter Units.FlowResistance return_resistance = 5e6 "Indoor coil to accumulator (assumed)";

  parameter Units.Volume cooler_volume = 2e-4 "Gas cooler, with pipes (rig)";
  parameter Units.HeatCapacity cooler_capacity = 1200 "Metal of gas cooler and indoor coil (rig)";
  parameter Units.ThermalConductance cooler_air_conductance = 600 "At 0.15 kg/s (rig)";
  parameter Units.ThermalConductance cooler_film_conductance = 2000 "At 30 g/s (rig)";
  parameter Units.Volume indoor_volume = 2.5e-4 "Indoor coil, with pipes (assumed)";
  parameter Units.ThermalConductance indoor_air_conductance = 231 "At 0.15 kg/s (calibrated)";
  parameter Units.ThermalConductance indoor_film_conductance = 995 "At 30 g/s (calibrated)";

  parameter Units.Area face_area = 0.4 "Outdoor coil's face (rig)";
  parameter Units.Area fin_area = 12 "Its surface on the air side (assumed)";
  parameter Units.Length fin_gap = 1.2e-3 "Between its fins (assumed)";
  parameter Units.Volume outdoor_volume = 6e-4 "Outdoor coil, with pipes (assumed)";
  parameter Units.HeatCapacity outdoor_capacity = 3500 "Its metal (rig)";
  parameter Units.ThermalConductance outdoor_air_conductance = 1010 "At 1 kg/s (calibrated)";
  parameter Units.ThermalConductance outdoor_film_conductance = 8000 "At 30 g/s (rig)";

  parameter Units.Volume accumulator_volume = 8.51e-4 "Accumulator (calibrated)";
  parameter Units.Ratio suction_quality = 0.975 "Of the accumulator's outflow (calibrated)";
  parameter Units.SpecificHeatCapacity internal_transfer = 8980
    "Internal exchanger's heat per mass and per kelvin at its warm end (calibrated)";
  parameter Units.Ratio internal_exchanger_used = 1 "0 bypasses it";
  parameter Units.ThermalConductance chiller_conductance = 600 "Each of its two sides (assumed)";
  parameter Units.HeatCapacity chiller_capacity = 1500 "Its plates and their coolant (assumed)";

  parameter Units.Time blower_lag = 2 "Blower's time constant (assumed)";
  parameter Units.Power blower_rating = 260 "Blower's power at 500 m3/h (assumed)";
  parameter Units.VolumeFlowRate fan_airflow = 1.25 "Fan's flow at full speed (as measured)";
  parameter Units.Power fan_rating = 300 "Fan's power at full speed (assumed)";
  parameter Units.Power booster_rating = 5500 "PTC heater's power while it is cool (assumed)";
  parameter Units.ThermalConductance casing_loss = 3 "Supply air's parts to ambient (assumed)";

  Refrigerant.CarCompressor compressor(displacement = displacement,
    efficiency = compressor_efficiency, blow_by = blow_by, shell_capacity = shell_capacity,
    shell_conductance = shell_conductance, loss_conductance = shell_loss,
    start_temperature = start_temperature, ambient_temperature = fan.temperature)
    "Compressor"
    annotation(Placement(transformation(origin = {170, 0}, extent = {{-10, 10}, {10, -10}},
      rotation = 90)));
  Refrigerant.DryCoil gas_cooler(inlet_taps = 1, outlet_taps = 1, volume = cooler_volume,
    wall_capacity = cooler_capacity, air_conductance = cooler_air_conductance,
    refrigerant_conductance = cooler_film_conductance, start_temperature = start_temperature,
    start_pressure = start_pressure, start_enthalpy = start_enthalpy)
    "Heats or reheats the cabin air"
    annotation(Placement(transformation(extent = {{80, 60}, {60, 80}})));
  Refrigerant.ExpansionValve eev1(area = eev1_area, steps_per_fold = steps_per_fold,
    enabled = selector.forward) "First throttle in heating"
    annotation(Placement(transformation(extent = {{20, 60}, {0, 80}})));
  Refrigerant.WetCoil indoor_coil(inlet_taps = 2, outlet_taps = 2, volume = indoor_volume,
    wall_capacity = cooler_capacity, air_conductance = indoor_air_conductance,
    refrigerant_conductance = indoor_film_conductance, start_temperature = start_temperature,
    start_pressure = start_pressure, start_enthalpy = start_enthalpy)
    "The second gas cooler in heating, and else the evaporator"
    annotation(Placement(transformation(extent = {{-40, 60}, {-60, 80}})));
  Refrigerant.ExpansionValve eev2(area = eev2_area, steps_per_fold = steps_per_fold,
    enabled = selector.forward) "Second throttle in heating"
    annotation(Placement(transformation(origin = {-170, 0}, extent = {{-10, -10}, {10, 10}},
      rotation = 270)));
  Refrigerant.FrostingCoil outdoor_coil(inlet_taps = 2, outlet_taps = 1, volume = outdoor_volume,
    fin_area = fin_area, fin_gap = fin_gap, wall_capacity = outdoor_capacity,
    air_conductance = outdoor_air_conductance, refrigerant_conductance = outdoor_film_conductance,
    start_temperature = start_temperature, start_pressure = start_pressure,
    start_enthalpy = start_enthalpy) "The evaporator in heating, and else a gas cooler"
    annotation(Placement(transformation(extent = {{-60, -80}, {-40, -100}})));
  Refrigerant.ShutoffValve suction_valve(resistance = suction_resistance,
    opening = selector.forward) "Open in heating"
    annotation(Placement(transformation(extent = {{40, -100}, {60, -80}})));
  Refrigerant.ShutoffValve hot_gas_valve(resistance = hot_gas_resistance,
    opening = selector.reversed) "Shut in heating"
    annotation(Placement(transformation(origin = {40, 30}, extent = {{-10, -10}, {10, 10}},
      rotation = 270)));
  Refrigerant.ShutoffValve return_valve(resistance = return_resistance,
    opening = selector.reversed) "Shut in heating"
    annotation(Placement(transformation(origin = {-20, 30}, extent = {{-10, -10}, {10, 10}},
      rotation = 270)));
  Refrigerant.SpillingAccumulator accumulator(inlet_taps = 3, volume = accumulator_volume,
    quality = suction_quality, start_pressure = start_pressure, start_enthalpy = start_enthalpy)
    "Accumulator"
    annotation(Placement(transformation(extent = {{100, -100}, {120, -80}})));
  Refrigerant.InternalExchanger internal_exchanger(outlets = 2,
    transfer = internal_exchanger_used*internal_transfer) "Idle in heating"
    annotation(Placement(transformation(extent = {{-130, -60}, {-110, -40}})));
  Refrigerant.MeteringValve cooling_valve(area = metering_area, opening = selector.cooling_valve)
    "The throttle in cooling and drying"
    annotation(Placement(transformation(origin = {-100, 30}, extent = {{-10, 10}, {10, -10}},
      rotation = 90)));
  Refrigerant.MeteringValve chiller_valve(area = metering_area, opening = selector.chiller_valve)
    "Feeds the chiller from the outdoor coil"
    annotation(Placement(transformation(extent = {{-90, -30}, {-70, -10}})));
  Refrigerant.MeteringValve recovery_valve(area = metering_area, opening = selector.recovery_valve)
    "Feeds the chiller in heating"
    annotation(Placement(transformation(origin = {-66, 10}, extent = {{-10, -10}, {10, 10}},
      rotation = 270)));
  Refrigerant.Chiller chiller(inlets = 2, boiling_conductance = chiller_conductance,
    coolant_conductance = chiller_conductance, capacity = chiller_capacity,
    start_temperature = start_temperature) "Takes heat from the coolant"
    annotation(Placement(transformation(extent = {{-50, -10}, {-30, -30}})));
  Refrigerant.PressureRegulator regulator(pressure = gas_cooler.pressure,
    speed = compressor.shaft_speed) "Holds the high pressure, except in heating and defrost"
    annotation(Placement(transformation(extent = {{110, 0}, {130, 20}})));
  ModeSelector selector(regulated = regulator.opening) "Valves and flaps by mode"
    annotation(Placement(transformation(extent = {{70, 0}, {90, 20}})));

  Refrigerant.Inventory cooler_count(held = gas_cooler.mass,
    inflow = compressor.mass_flow - eev1.mass_flow - hot_gas_valve.mass_flow) "Its mass"
    annotation(Placement(transformation(extent = {{86, 36}, {106, 56}})));
  Refrigerant.Inventory indoor_count(held = indoor_coil.mass, inflow = eev1.mass_flow
    + cooling_valve.mass_flow - eev2.mass_flow - return_valve.mass_flow - recovery_valve.mass_flow)
    "Its mass"
    annotation(Placement(transformation(extent = {{-50, 32}, {-30, 52}})));
  Refrigerant.Inventory outdoor_count(held = outdoor_coil.mass, inflow = eev2.mass_flow
    + hot_gas_valve.mass_flow - suction_valve.mass_flow - cooling_valve.mass_flow
    - chiller_valve.mass_flow) "Its mass"
    annotation(Placement(transformation(extent = {{-90, -122}, {-70, -102}})));
  Refrigerant.Inventory accumulator_count(held = accumulator.mass, inflow = suction_valve.mass_flow
    + return_valve.mass_flow + chiller_valve.mass_flow + recovery_valve.mass_flow
    - compressor.mass_flow) "Its mass"
    annotation(Placement(transformation(extent = {{76, -128}, {96, -108}})));

  Coolant.Feed coolant "From the coolant loop"
    annotation(Placement(transformation(extent = {{10, -48}, {-10, -28}})));
  Air.Fan fan(face_area = face_area, rated_flow = fan_airflow, rated_power = fan_rating,
    shutter = selector.shutter, coil_resistance = outdoor_coil.resistance) "Outdoor air"
    annotation(Placement(transformation(extent = {{10, -130}, {-10, -110}})));
  Air.Blower blower(lag = blower_lag, rated_flow = 500/3600, air_power = 0.92*blower_rating,
    friction_power = 0.08*blower_rating) "Cabin air"
    annotation(Placement(transformation(extent = {{-110, 100}, {-90, 120}})));
  Air.Flap flap(position = Smooth.share(selector.flap)) "Before the gas cooler"
    annotation(Placement(transformation(extent = {{20, 100}, {40, 120}})));
  Air.Mixer mixer "Behind the gas cooler"
    annotation(Placement(transformation(extent = {{90, 100}, {110, 120}})));
  Air.PtcHeater heater(rated_power = booster_rating, conductance = casing_loss/3,
    start_temperature = start_temperature, ambient_temperature = fan.temperature) "Booster"
    annotation(Placement(transformation(extent = {{125, 100}, {145, 120}})));
  Air.Casing casing(conductance = 2*casing_loss/3, start_temperature = start_temperature,
    ambient_temperature = fan.temperature) "Casing and ducts"
    annotation(Placement(transformation(extent = {{160, 100}, {180, 120}})));

  // The terms of the balances.
  Units.Power heat_delivered = casing.outlet.mass_flow*MoistAir.heat_capacity
    *(casing.outlet.temperature - blower.temperature) "Sensible, to the cabin air";
  Units.Power heat_from_ambient = MoistAir.latent_heat*outdoor_coil.water_from_air
    - outdoor_coil.heat_to_air - compressor.heat_loss - heater.loss - casing.loss
    "Through the outdoor coil, less the losses";
  Units.Mass refrigerant_mass = gas_cooler.mass + indoor_coil.mass + outdoor_coil.mass
    + accumulator.mass "From the pressures and enthalpies; it should stay at the charge";
  Units.Energy stored_energy = compressor.energy + gas_cooler.energy + indoor_coil.energy
    + outdoor_coil.energy + outdoor_coil.frost_energy + accumulator.internal_energy
    + internal_exchanger.energy + chiller.energy + heater.energy + casing.energy
    "In refrigerant, solids and frost";
protected
  parameter Units.Density mean_density = charge
    /(cooler_volume + indoor_volume + outdoor_volume + accumulator_volume)
    "The charge, spread evenly";
  parameter Units.Pressure start_pressure = CO2.restingPressure(start_temperature, mean_density)
    "The same everywhere";
  parameter Units.SpecificEnergy start_enthalpy =
    CO2.enthalpyAt(CO2.Fit.isobar(start_pressure), mean_density) "The same everywhere";
  parameter Real smallest = min({start_temperature, charge, displacement, compressor_efficiency,
    shell_capacity, shell_conductance, eev1_area, eev2_area, steps_per_fold, metering_area,
    suction_resistance, hot_gas_resistance, return_resistance, cooler_volume, cooler_capacity,
    cooler_air_conductance, cooler_film_conductance, indoor_volume, indoor_air_conductance,
    indoor_film_conductance, face_area, fin_area, fin_gap, outdoor_volume, outdoor_capacity,
    outdoor_air_conductance, outdoor_film_conductance, accumulator_volume, suction_quality,
    chiller_conductance, chiller_capacity, blower_lag}) "Of the parameters that must be positive";
initial equation
  assert(smallest > 0,
    "A size, capacity or lag of the circuit is not above zero; check the parameters");
  assert(min({blow_by, shell_loss, internal_transfer, internal_exchanger_used, blower_rating,
    fan_airflow, fan_rating, booster_rating, casing_loss}) >= 0,
    "A loss or rating of the circuit is negative; check the parameters");
  assert(max({compressor_efficiency, suction_quality, internal_exchanger_used}) <= 1,
    "An efficiency, quality or share of the circuit is above 1; give it as a fraction");
  assert(mean_density < 700,
    "The charge all but fills the circuit with liquid; keep it below 700 kg/m3 of all volumes");
equation
  connect(compressor.discharge, gas_cooler.inlet)
    annotation(Line(points = {{170, 10}, {170, 70}, {80, 70}}, color = {0, 110, 60}));
  connect(gas_cooler.outlet, eev1.inlet)
    annotation(Line(points = {{60, 70}, {20, 70}}, color = {0, 110, 60}));
  connect(eev1.outlet, indoor_coil.inlet)
    annotation(Line(points = {{0, 70}, {-40, 70}}, color = {0, 110, 60}));
  connect(indoor_coil.outlet, eev2.inlet)
    annotation(Line(points = {{-60, 70}, {-170, 70}, {-170, 10}}, color = {0, 110, 60}));
  connect(eev2.outlet, outdoor_coil.inlet)
    annotation(Line(points = {{-170, -10}, {-170, -90}, {-60, -90}}, color = {0, 110, 60}));
  connect(outdoor_coil.outlet, suction_valve.inlet)
    annotation(Line(points = {{-40, -90}, {40, -90}}, color = {0, 110, 60}));
  connect(suction_valve.outlet, accumulator.inlet)
    annotation(Line(points = {{60, -90}, {100, -90}}, color = {0, 110, 60}));
  connect(accumulator.outlet, internal_exchanger.cold_inlet)
    annotation(Line(points = {{120, -90}, {140, -90}, {140, -55}, {-110, -55}},
      color = {0, 110, 60}));
  connect(internal_exchanger.cold_outlet, compressor.suction)
    annotation(Line(points = {{-130, -55}, {-140, -55}, {-140, -66}, {170, -66}, {170, -10}},
      color = {0, 110, 60}));

  connect(gas_cooler.outlet_tap[1], hot_gas_valve.inlet)
    annotation(Line(points = {{60, 64}, {40, 64}, {40, 40}}, color = {0, 110, 60}));
  connect(hot_gas_valve.outlet, outdoor_coil.outlet_tap[1])
    annotation(Line(points = {{40, 20}, {40, -74}, {-30, -74}, {-30, -84}, {-40, -84}},
      color = {0, 110, 60}));
  connect(outdoor_coil.inlet_tap[1], internal_exchanger.hot_inlet)
    annotation(Line(points = {{-60, -84}, {-150, -84}, {-150, -45}, {-130, -45}},
      color = {0, 110, 60}));
  connect(internal_exchanger.hot_outlet[1], cooling_valve.inlet)
    annotation(Line(points = {{-110, -45}, {-100, -45}, {-100, 20}}, color = {0, 110, 60}));
  connect(cooling_valve.outlet, indoor_coil.outlet_tap[1])
    annotation(Line(points = {{-100, 40}, {-100, 64}, {-60, 64}}, color = {0, 110, 60}));
  connect(indoor_coil.inlet_tap[1], return_valve.inlet)
    annotation(Line(points = {{-40, 64}, {-20, 64}, {-20, 40}}, color = {0, 110, 60}));
  connect(return_valve.outlet, accumulator.inlet_tap[1])
    annotation(Line(points = {{-20, 20}, {-20, -8}, {86, -8}, {86, -96}, {100, -96}},
      color = {0, 110, 60}));

  connect(internal_exchanger.hot_outlet[2], chiller_valve.inlet)
    annotation(Line(points = {{-110, -45}, {-100, -45}, {-100, -20}, {-90, -20}},
      color = {0, 110, 60}));
  connect(chiller_valve.outlet, chiller.inlet[1])
    annotation(Line(points = {{-70, -20}, {-50, -20}}, color = {0, 110, 60}));
  connect(indoor_coil.outlet_tap[2], recovery_valve.inlet)
    annotation(Line(points = {{-60, 64}, {-66, 64}, {-66, 20}}, color = {0, 110, 60}));
  connect(recovery_valve.outlet, chiller.inlet[2])
    annotation(Line(points = {{-66, 0}, {-66, -20}, {-50, -20}}, color = {0, 110, 60}));
  connect(chiller.outlet, accumulator.inlet_tap[2])
    annotation(Line(points = {{-30, -20}, {86, -20}, {86, -96}, {100, -96}},
      color = {0, 110, 60}));
  connect(coolant.outlet, chiller.coolant_inlet)
    annotation(Line(points = {{-10, -38}, {-34, -38}, {-34, -30}}, color = {200, 110, 0}));

  connect(cooler_count.port, gas_cooler.inlet_tap[1])
    annotation(Line(points = {{96, 56}, {96, 64}, {80, 64}}, color = {0, 110, 60}));
  connect(indoor_count.port, indoor_coil.inlet_tap[2])
    annotation(Line(points = {{-40, 52}, {-40, 64}}, color = {0, 110, 60}));
  connect(outdoor_count.port, outdoor_coil.inlet_tap[2])
    annotation(Line(points = {{-80, -102}, {-80, -84}, {-60, -84}}, color = {0, 110, 60}));
  connect(accumulator_count.port, accumulator.inlet_tap[3])
    annotation(Line(points = {{86, -108}, {86, -96}, {100, -96}}, color = {0, 110, 60}));

  connect(fan.outlet, outdoor_coil.air_inlet)
    annotation(Line(points = {{-10, -120}, {-44, -120}, {-44, -100}}, color = {0, 130, 200}));
  connect(blower.outlet, indoor_coil.air_inlet)
    annotation(Line(points = {{-90, 110}, {-56, 110}, {-56, 80}}, color = {0, 130, 200}));
  connect(indoor_coil.air_outlet, flap.inlet)
    annotation(Line(points = {{-44, 80}, {-44, 110}, {20, 110}}, color = {0, 130, 200}));
  connect(flap.outlet, gas_cooler.air_inlet)
    annotation(Line(points = {{40, 110}, {64, 110}, {64, 80}}, color = {0, 130, 200}));
  connect(flap.bypass, mixer.bypass)
    annotation(Line(points = {{30, 120}, {30, 130}, {100, 130}, {100, 120}},
      color = {0, 130, 200}));
  connect(gas_cooler.air_outlet, mixer.inlet)
    annotation(Line(points = {{76, 80}, {76, 110}, {90, 110}}, color = {0, 130, 200}));
  connect(mixer.outlet, heater.inlet)
    annotation(Line(points = {{110, 110}, {125, 110}}, color = {0, 130, 200}));
  connect(heater.outlet, casing.inlet)
    annotation(Line(points = {{145, 110}, {160, 110}}, color = {0, 130, 200}));
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 0, 0},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Rectangle(extent = {{-60, -60}, {60, 60}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Ellipse(extent = {{35, -25}, {85, 25}}, lineColor = {0, 110, 60}, fillColor = {255, 255, 255},
      fillPattern = FillPattern.Solid),
    Polygon(points = {{-80, 25}, {-40, 25}, {-80, -25}, {-40, -25}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}),
    Diagram(coordinateSystem(extent = {{-200, -140}, {200, 140}})));
end Reversible;
