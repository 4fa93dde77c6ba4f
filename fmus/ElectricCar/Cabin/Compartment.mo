within ElectricCar.Cabin;
partial model Compartment "The cabin. Every output follows from states alone,
    so there is no feedthrough"
  parameter Units.Temperature start_temperature "Temperature to which the car has soaked";
  parameter Units.Area aperture = 0.75 "Sunlight let in, over the horizontal irradiance (estimate)";
  parameter Units.VolumeFlowRate leakage_at_rest = 2/3600 "Under one air change an hour (estimate)";
  parameter Units.Area leakage_area = 1.5e-4
    "More leakage per speed: 15 m3/h at 100 km/h (estimate)";

  input Units.Temperature ambient_temperature(start = 293.15) "Outside air";
  input Units.Ratio ambient_humidity(start = 0.5) "Relative humidity outside";
  input Units.Velocity vehicle_speed(start = 14) "Speed through the air";
  input Units.HeatFlux solar_irradiance(start = 0) "Sunlight on a horizontal plane";
  input Units.Ratio occupants(start = 1) "Number of occupants";
  input Units.MassFlowRate added_moisture(start = 0) "Vapour from wet clothes or a steam generator";
  input Units.VolumeFlowRate airflow(start = 0.05) "Supplied air, at the density of the inlet";
  input Units.Temperature inlet_temperature(start = 293.15)
    "Air before the heater, for that density";
  input Units.Temperature supply_temperature(start = 313.15) "Air at the outlets";
  input Units.Ratio recirculation(start = 0)
    "Share of the supplied air that is drawn from the cabin";
  input Units.Ratio vent_distribution(start = 0) "0 is tri-level, 1 is face vents only";
  input Units.MassFlowRate condensate(start = 0)
    "Water that an evaporator takes from the supplied air";
  input Units.Ratio door_opening(start = 0) "0 is shut, and 1 is one door wide open";

  output Units.Temperature front_head_temperature = air.zone[Zones.front_head].temperature "Air";
  output Units.Temperature front_torso_temperature = air.zone[Zones.front_torso].temperature "Air";
  output Units.Temperature front_feet_temperature = air.zone[Zones.front_feet].temperature "Air";
  output Units.Temperature rear_head_temperature = air.zone[Zones.rear_head].temperature "Air";
  output Units.Temperature rear_torso_temperature = air.zone[Zones.rear_torso].temperature "Air";
  output Units.Temperature rear_feet_temperature = air.zone[Zones.rear_feet].temperature "Air";
  output Units.Temperature front_head_radiant_temperature = radiant[Zones.front_head]
    "Mean radiant";
  output Units.Temperature front_torso_radiant_temperature = radiant[Zones.front_torso]
    "Mean radiant";
  output Units.Temperature front_feet_radiant_temperature = radiant[Zones.front_feet]
    "Mean radiant";
  output Units.Temperature rear_head_radiant_temperature = radiant[Zones.rear_head] "Mean radiant";
  output Units.Temperature rear_torso_radiant_temperature = radiant[Zones.rear_torso]
    "Mean radiant";
  output Units.Temperature rear_feet_radiant_temperature = radiant[Zones.rear_feet] "Mean radiant";
  output Units.Velocity front_head_air_speed = air_speed[Zones.front_head] "Air speed";
  output Units.Velocity front_torso_air_speed = air_speed[Zones.front_torso] "Air speed";
  output Units.Velocity front_feet_air_speed = air_speed[Zones.front_feet] "Air speed";
  output Units.Velocity rear_head_air_speed = air_speed[Zones.rear_head] "Air speed";
  output Units.Velocity rear_torso_air_speed = air_speed[Zones.rear_torso] "Air speed";
  output Units.Velocity rear_feet_air_speed = air_speed[Zones.rear_feet] "Air speed";
  output Units.Temperature windshield_temperature = windshield.temperature "Inner surface";
  output Units.Temperature window_temperature = window.temperature "Inner surface";
  output Units.Temperature roof_temperature = roof.temperature "Inner surface";
  output Units.Temperature door_temperature = door.temperature "Inner surface";
  output Units.Temperature floor_temperature = floor.temperature "Inner surface";
  output Units.Temperature dashboard_temperature = dashboard.temperature "Inner surface";
  output Units.Temperature seat_temperature = seat.temperature "Inner surface";
  output Units.Temperature cabin_temperature = air.mean_temperature "Mean of the air";
  output Units.Temperature cabin_dew_point = MoistAir.dewPoint(vapour_pressure)
    "Dew point of the air";
  output Units.Ratio cabin_humidity = vapour_pressure/MoistAir.saturationPressure(cabin_temperature)
    "Relative humidity at the mean temperature";

  inner Surroundings surroundings(start_temperature = start_temperature,
    ambient = ambient_temperature, vehicle_speed = abs(vehicle_speed),
    solar_irradiance = solar_irradiance, air_speed = air_speed, irradiation = irradiation,
    humidity_ratio = humidity_ratio) "What every surface meets"
    annotation(Placement(transformation(extent = {{-130, 110}, {-110, 130}})));
  // Areas, capacities, insulation and shares are estimates.
  Pane windshield(area = 0.9, thickness = 0.005, sunlit = 0.15, contact = {1, 0, 0, 0, 0, 0},
    jet = outlets.demisting, sun = 0) "Windshield"
    annotation(Placement(transformation(extent = {{-70, 110}, {-50, 130}})));
  Pane window(area = 1.4, thickness = 0.0035, sunlit = 0.1, contact = {0.45, 0, 0, 0.55, 0, 0},
    exposure = 0.7, jet = 0, sun = 0) "Side and rear glass"
    annotation(Placement(transformation(extent = {{-70, 75}, {-50, 95}})));
  Panel roof(area = 1.6, capacity = 3000, insulation = 2, sunlit = 0.6,
    contact = {0.55, 0, 0, 0.45, 0, 0}, sun = 0) "Headliner"
    annotation(Placement(transformation(extent = {{-70, 40}, {-50, 60}})));
  Panel door(area = 3.2, capacity = 9000, insulation = 2.5, sunlit = 0.2, exposure = 0.7,
    contact = {0, 0.35, 0.2, 0, 0.35, 0.1}, sun = 0.15*sunlight) "Doors and side trim"
    annotation(Placement(transformation(extent = {{-70, 5}, {-50, 25}})));
  Panel floor(area = 3.2, capacity = 12000, insulation = 2.2, sunlit = 0, exposure = 0.5,
    contact = {0, 0, 0.6, 0, 0, 0.4}, sun = 0.05*sunlight) "Carpet and bulkhead"
    annotation(Placement(transformation(extent = {{-70, -30}, {-50, -10}})));
  Furniture dashboard(area = 1.6, capacity = 5000, core_capacity = 15000, core_conductance = 8,
    contact = {0.35, 0.4, 0.25, 0, 0, 0}, sun = 0.35*sunlight) "Dashboard and console"
    annotation(Placement(transformation(extent = {{-70, -65}, {-50, -45}})));
  Furniture seat(area = 5, capacity = 7000, core_capacity = 30000, core_conductance = 10,
    contact = {0.08, 0.4, 0.1, 0.04, 0.3, 0.08}, sun = 0.45*sunlight) "Seats"
    annotation(Placement(transformation(extent = {{-70, -100}, {-50, -80}})));
  Thermal.Link seat_rails(conductance = 2) "Seats to floor"
    annotation(Placement(transformation(origin = {-130, -70}, extent = {{-10, -10}, {10, 10}},
      rotation = 90)));
  Thermal.Link cross_beam(conductance = 1.5) "Dashboard to bulkhead"
    annotation(Placement(transformation(origin = {-100, -50}, extent = {{-10, -10}, {10, 10}},
      rotation = 90)));
  Thermal.Link pillars(conductance = 1) "Roof to doors"
    annotation(Placement(transformation(origin = {-100, 20}, extent = {{-10, -10}, {10, 10}},
      rotation = 270)));
  Air.Source supply(mass_flow = mass_flow, temperature = supply_temperature,
    humidity_ratio = (1 - recirculation)*ambient_humidity_ratio + recirculation*humidity_ratio)
    "From the HVAC unit; the condensate is taken off in the water balance"
    annotation(Placement(transformation(extent = {{20, 60}, {40, 80}})));
  Outlets outlets(vent = vent_distribution, windshield_temperature = windshield.temperature)
    "Distribution of the supplied air"
    annotation(Placement(transformation(extent = {{60, 60}, {80, 80}})));
  Occupants people(count = occupants) "Occupants"
    annotation(Placement(transformation(extent = {{60, -60}, {80, -40}})));
  AirSpace air(start_temperature = start_temperature, supply = outlets.supply,
    supply_temperature = supply_temperature, recirculation = recirculation, leakage = leakage,
    ambient = ambient_temperature, gain = people.heat + mist.heat*air.size
    - {outlets.demisting, 0, 0, 0, 0, 0}, steady_speed = outlets.speed) "Air zones"
    annotation(Placement(transformation(extent = {{20, 5}, {40, 25}})));
  Doorway doorway(opening = Smooth.share(door_opening), inside = air.mean_temperature,
    outside = ambient_temperature) "One door"
    annotation(Placement(transformation(extent = {{20, -60}, {40, -40}})));
  Dew mist(temperature = cabin_temperature, humidity_ratio = humidity_ratio,
    transfer = air.mass/Corners.mist) "Water that the air cannot hold"
    annotation(Placement(transformation(extent = {{100, -60}, {120, -40}})));
  Units.Ratio humidity_ratio(nominal = 0.005) "Water in the air, which is well mixed";

  // The terms of the two balances. No equation uses the stored amounts, so they can be checked.
  Units.Energy stored_heat = sum(air.zone.energy) + windshield.energy + window.energy + roof.energy
    + door.energy + floor.energy + dashboard.energy + dashboard.core.energy + seat.energy
    + seat.core.energy "Above 0 degC";
  Units.Power supplied_heat = mass_flow*MoistAir.heat_capacity
    *(supply_temperature - air.leaving_temperature)
    "Heat that the supplied air leaves in the cabin";
  Units.Power envelope_loss = windshield.loss + window.loss + roof.loss + door.loss + floor.loss
    + air.leakage_loss "Heat through walls, seals and the door";
  Units.Power sunlight = aperture*solar_irradiance "Sunlight through the glass";
  Units.Mass water_on_glass = windshield.film.mass + window.film.mass "Fog and frost";
  Units.Mass liquid_water = water_on_glass + mist.mass "On the glass and as mist";
  Units.Mass stored_water = air.mass*humidity_ratio + liquid_water "Vapour and liquid";
  Units.MassFlowRate vented_water = mass_flow*(humidity_ratio - outlets.inlet.humidity_ratio)
    + leakage*(humidity_ratio - ambient_humidity_ratio)
    "Water that leaves with the air, less what enters";
protected
  constant Units.Ratio view[Zones.count, 7] = [
    0.17, 0.25, 0.25, 0.08, 0.02, 0.08, 0.15;
    0.10, 0.13, 0.12, 0.18, 0.07, 0.17, 0.23;
    0.00, 0.01, 0.01, 0.18, 0.45, 0.25, 0.10;
    0.04, 0.30, 0.28, 0.08, 0.02, 0.02, 0.26;
    0.02, 0.15, 0.13, 0.20, 0.07, 0.02, 0.41;
    0.00, 0.02, 0.02, 0.16, 0.42, 0.00, 0.38] "What each zone sees of the surfaces (estimate)";
  constant Units.Ratio sun_on_body[Zones.count] = {0.04, 0.07, 0.005, 0.025, 0.035, 0.005}
    "Sunlight absorbed per area of skin or clothes, over the irradiance outside (estimate)";
  parameter Units.Area areas[7] = {windshield.area, window.area, roof.area, door.area, floor.area,
    dashboard.area, seat.area} "The surfaces, in the order of the columns of view";
  Units.HeatFlux emissions[7] = {windshield.emission, window.emission, roof.emission, door.emission,
    floor.emission, dashboard.emission, seat.emission} "In the same order";
  Units.HeatFlux irradiation = areas*emissions/sum(areas) "Each surface sees the mean of all";
  Units.HeatFlux sun_felt(start = 0, fixed = true, nominal = 1000)
    "Irradiance, as a globe sensor follows it";
  Units.Temperature radiant[Zones.count] =
    ((view*emissions + sun_on_body*sun_felt)/roof.sigma).^0.25 "Mean radiant temperatures";
  Units.Velocity air_speed[Zones.count] = {max(air.speed[i], 0) for i in 1:Zones.count}
    "Free of solver noise";
  Units.MassFlowRate mass_flow = max(airflow, 0)*MoistAir.density(inlet_temperature) "Supplied air";
  Units.MassFlowRate leakage = (leakage_at_rest + leakage_area*abs(vehicle_speed)
    + doorway.exchange)*MoistAir.density(ambient_temperature) "Outside air through seals and door";
  Units.Ratio ambient_humidity_ratio = MoistAir.humidityRatio(ambient_temperature, ambient_humidity)
    "Water in the outside air";
  Units.Pressure vapour_pressure = MoistAir.vapourPressure(humidity_ratio) "In the cabin";
initial equation
  humidity_ratio = min(ambient_humidity_ratio, MoistAir.humidityRatio(start_temperature, 1));
equation
  assert(noEvent(recirculation >= 0 and recirculation <= 1), "cabin: recirculation must be 0 to 1");
  assert(noEvent(vent_distribution >= 0 and vent_distribution <= 1),
    "cabin: vent_distribution must be 0 to 1");
  assert(noEvent(airflow > -1e-4), "cabin: airflow must not be negative");
  assert(noEvent(humidity_ratio > -1e-3), "cabin: condensate takes more water than the air holds");

  air.mass*der(humidity_ratio) = people.water + added_moisture - condensate - vented_water
    - windshield.film.condensation - window.film.condensation - mist.condensation;
  air.stirring*der(sun_felt) = solar_irradiance - sun_felt;

  connect(supply.outlet, outlets.inlet)
    annotation(Line(points = {{40, 70}, {60, 70}}, color = {0, 130, 200}));
  connect(windshield.air, air.port)
    annotation(Line(points = {{-50, 120}, {-20, 120}, {-20, 15}, {20, 15}}, color = {190, 0, 0}));
  connect(window.air, air.port)
    annotation(Line(points = {{-50, 85}, {-20, 85}, {-20, 15}, {20, 15}}, color = {190, 0, 0}));
  connect(roof.air, air.port)
    annotation(Line(points = {{-50, 50}, {-20, 50}, {-20, 15}, {20, 15}}, color = {190, 0, 0}));
  connect(door.air, air.port)
    annotation(Line(points = {{-50, 15}, {-20, 15}, {20, 15}}, color = {190, 0, 0}));
  connect(floor.air, air.port)
    annotation(Line(points = {{-50, -20}, {-20, -20}, {-20, 15}, {20, 15}}, color = {190, 0, 0}));
  connect(dashboard.air, air.port)
    annotation(Line(points = {{-50, -55}, {-20, -55}, {-20, 15}, {20, 15}}, color = {190, 0, 0}));
  connect(seat.air, air.port)
    annotation(Line(points = {{-50, -90}, {-20, -90}, {-20, 15}, {20, 15}}, color = {190, 0, 0}));
  connect(seat_rails.port_a, seat.port)
    annotation(Line(points = {{-130, -80}, {-130, -100}, {-60, -100}}, color = {190, 0, 0}));
  connect(seat_rails.port_b, floor.port)
    annotation(Line(points = {{-130, -60}, {-130, -30}, {-60, -30}}, color = {190, 0, 0}));
  connect(cross_beam.port_a, dashboard.port)
    annotation(Line(points = {{-100, -60}, {-100, -65}, {-60, -65}}, color = {190, 0, 0}));
  connect(cross_beam.port_b, floor.port)
    annotation(Line(points = {{-100, -40}, {-100, -30}, {-60, -30}}, color = {190, 0, 0}));
  connect(pillars.port_a, roof.port)
    annotation(Line(points = {{-100, 30}, {-100, 40}, {-60, 40}}, color = {190, 0, 0}));
  connect(pillars.port_b, door.port)
    annotation(Line(points = {{-100, 10}, {-100, 5}, {-60, 5}}, color = {190, 0, 0}));
  annotation(Icon(graphics = {
    Polygon(points = {{-100, -50}, {-100, 0}, {-60, 10}, {-30, 60}, {70, 60}, {100, 0},
      {100, -50}}, lineColor = {0, 0, 0}, fillColor = {200, 230, 250},
      fillPattern = FillPattern.Solid),
    Ellipse(extent = {{-80, -75}, {-30, -25}}, lineColor = {0, 0, 0}, fillColor = {215, 215, 215},
      fillPattern = FillPattern.Solid),
    Ellipse(extent = {{30, -75}, {80, -25}}, lineColor = {0, 0, 0}, fillColor = {215, 215, 215},
      fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}),
    Diagram(coordinateSystem(extent = {{-150, -120}, {150, 140}})));
end Compartment;
