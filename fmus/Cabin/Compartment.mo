within Cabin;
model Compartment "The cabin. Every output follows from states alone, so there is no feedthrough"
  parameter Units.Temperature T_start = 293.15 "Temperature to which the car has soaked";
  parameter Units.Area aperture = 0.75 "Sunlight let in, over the horizontal irradiance (estimate)";
  parameter Units.VolumeFlowRate leakageAtRest = 2/3600 "Under one air change an hour (estimate)";
  parameter Units.Area leakageArea = 1.5e-4 "More leakage per speed: 15 m3/h at 100 km/h (estimate)";

  input Units.Temperature ambient_temperature(start = 293.15) "Outside air";
  input Units.Ratio ambient_humidity(start = 0.5) "Relative humidity outside";
  input Units.Velocity vehicle_speed(start = 14) "Speed through the air";
  input Units.HeatFlux solar_irradiance(start = 0) "Sunlight on a horizontal plane";
  input Units.Ratio occupants(start = 1) "Number of occupants";
  input Units.MassFlowRate added_moisture(start = 0) "Vapour from wet clothes or a steam generator";
  input Units.VolumeFlowRate airflow(start = 0.05) "Supplied air, at the density of the inlet";
  input Units.Temperature inlet_temperature(start = 293.15) "Air before the heater, for that density";
  input Units.Temperature supply_temperature(start = 313.15) "Air at the outlets";
  input Units.Ratio recirculation(start = 0) "Share of the supplied air that is drawn from the cabin";
  input Units.Ratio vent_distribution(start = 0) "0 is tri-level, 1 is face vents only";
  input Units.MassFlowRate condensate(start = 0) "Water that an evaporator takes from the supplied air";

  output Units.Temperature front_head_temperature = air.zone[Zones.frontHead].T "Air";
  output Units.Temperature front_torso_temperature = air.zone[Zones.frontTorso].T "Air";
  output Units.Temperature front_feet_temperature = air.zone[Zones.frontFeet].T "Air";
  output Units.Temperature rear_head_temperature = air.zone[Zones.rearHead].T "Air";
  output Units.Temperature rear_torso_temperature = air.zone[Zones.rearTorso].T "Air";
  output Units.Temperature rear_feet_temperature = air.zone[Zones.rearFeet].T "Air";
  output Units.Temperature front_head_radiant_temperature = radiant[Zones.frontHead] "Mean radiant";
  output Units.Temperature front_torso_radiant_temperature = radiant[Zones.frontTorso] "Mean radiant";
  output Units.Temperature front_feet_radiant_temperature = radiant[Zones.frontFeet] "Mean radiant";
  output Units.Temperature rear_head_radiant_temperature = radiant[Zones.rearHead] "Mean radiant";
  output Units.Temperature rear_torso_radiant_temperature = radiant[Zones.rearTorso] "Mean radiant";
  output Units.Temperature rear_feet_radiant_temperature = radiant[Zones.rearFeet] "Mean radiant";
  output Units.Velocity front_head_air_speed = airSpeed[Zones.frontHead] "Air speed";
  output Units.Velocity front_torso_air_speed = airSpeed[Zones.frontTorso] "Air speed";
  output Units.Velocity front_feet_air_speed = airSpeed[Zones.frontFeet] "Air speed";
  output Units.Velocity rear_head_air_speed = airSpeed[Zones.rearHead] "Air speed";
  output Units.Velocity rear_torso_air_speed = airSpeed[Zones.rearTorso] "Air speed";
  output Units.Velocity rear_feet_air_speed = airSpeed[Zones.rearFeet] "Air speed";
  output Units.Temperature windshield_temperature = windshield.T "Inner surface";
  output Units.Temperature window_temperature = window.T "Inner surface";
  output Units.Temperature roof_temperature = roof.T "Inner surface";
  output Units.Temperature door_temperature = door.T "Inner surface";
  output Units.Temperature floor_temperature = floor.T "Inner surface";
  output Units.Temperature dashboard_temperature = dashboard.T "Inner surface";
  output Units.Temperature seat_temperature = seat.T "Inner surface";
  output Units.Temperature cabin_temperature = air.meanTemperature "Mean of the air";
  output Units.Temperature cabin_dew_point = MoistAir.dewPoint(vapourPressure) "Dew point of the air";
  output Units.Ratio cabin_humidity = vapourPressure/MoistAir.saturationPressure(cabin_temperature)
    "Relative humidity at the mean temperature";

  inner Surroundings surroundings(T_start = T_start, ambient = ambient_temperature,
    vehicleSpeed = abs(vehicle_speed), solarIrradiance = solar_irradiance, airSpeed = airSpeed,
    irradiation = irradiation, humidityRatio = humidityRatio) "What every surface meets";
  // Areas, capacities, insulation and shares are estimates.
  Pane windshield(area = 0.9, thickness = 0.005, sunlit = 0.15, contact = {1, 0, 0, 0, 0, 0},
    jet = outlets.demisting, sun = 0) "Windshield";
  Pane window(area = 1.4, thickness = 0.0035, sunlit = 0.1, contact = {0.45, 0, 0, 0.55, 0, 0},
    exposure = 0.7, jet = 0, sun = 0) "Side and rear glass";
  Panel roof(area = 1.6, capacity = 3000, insulation = 2, sunlit = 0.6,
    contact = {0.55, 0, 0, 0.45, 0, 0}, sun = 0) "Headliner";
  Panel door(area = 3.2, capacity = 9000, insulation = 2.5, sunlit = 0.2, exposure = 0.7,
    contact = {0, 0.35, 0.2, 0, 0.35, 0.1}, sun = 0.15*sunlight) "Doors and side trim";
  Panel floor(area = 3.2, capacity = 12000, insulation = 2.2, sunlit = 0, exposure = 0.5,
    contact = {0, 0, 0.6, 0, 0, 0.4}, sun = 0.05*sunlight) "Carpet and bulkhead";
  Furniture dashboard(area = 1.6, capacity = 5000, coreCapacity = 15000, coreConductance = 8,
    contact = {0.35, 0.4, 0.25, 0, 0, 0}, sun = 0.35*sunlight) "Dashboard and console";
  Furniture seat(area = 5, capacity = 7000, coreCapacity = 30000, coreConductance = 10,
    contact = {0.08, 0.4, 0.1, 0.04, 0.3, 0.08}, sun = 0.45*sunlight) "Seats";
  Link seatRails(conductance = 2) "Seats to floor";
  Link crossBeam(conductance = 1.5) "Dashboard to bulkhead";
  Link pillars(conductance = 1) "Roof to doors";
  Outlets outlets(massFlow = massFlow, vent = vent_distribution,
    aboveWindshield = supply_temperature - windshield.T) "Distribution of the supplied air";
  Occupants people(count = occupants) "Occupants";
  AirSpace air(T_start = T_start, supply = outlets.supply, supplyTemperature = supply_temperature,
    recirculation = recirculation, leakage = leakage, ambient = ambient_temperature,
    gain = people.heat + mist.heat*air.size - {outlets.demisting, 0, 0, 0, 0, 0},
    steadySpeed = outlets.speed) "Air zones";
  Dew mist(T = cabin_temperature, humidityRatio = humidityRatio, transfer = air.mass/Widths.mist)
    "Water that the air cannot hold";
  Units.Ratio humidityRatio(nominal = 0.005) "Water in the air, which is well mixed";

  // The terms of the two balances. No equation uses the stored amounts, so they can be checked.
  Units.Energy storedHeat = sum(air.zone.heat) + windshield.heat + window.heat + roof.heat + door.heat
    + floor.heat + dashboard.heat + dashboard.core.heat + seat.heat + seat.core.heat "Above 0 degC";
  Units.Power suppliedHeat = massFlow*MoistAir.cp*(supply_temperature - air.leavingTemperature)
    "Heat that the supplied air leaves in the cabin";
  Units.Power envelopeLoss = windshield.loss + window.loss + roof.loss + door.loss + floor.loss
    + air.leakageLoss "Heat through walls and seals";
  Units.Power sunlight = aperture*solar_irradiance "Sunlight through the glass";
  Units.Mass waterOnGlass = windshield.film.mass + window.film.mass "Fog and frost";
  Units.Mass liquidWater = waterOnGlass + mist.mass "On the glass and as mist";
  Units.Mass storedWater = air.mass*humidityRatio + liquidWater "Vapour and liquid";
  Units.MassFlowRate ventedWater = ((1 - recirculation)*massFlow + leakage)
    *(humidityRatio - ambientHumidityRatio) "Water that leaves with the air, less what enters";
protected
  constant Units.Ratio view[Zones.count, 7] = [
    0.17, 0.25, 0.25, 0.08, 0.02, 0.08, 0.15;
    0.10, 0.13, 0.12, 0.18, 0.07, 0.17, 0.23;
    0.00, 0.01, 0.01, 0.18, 0.45, 0.25, 0.10;
    0.04, 0.30, 0.28, 0.08, 0.02, 0.02, 0.26;
    0.02, 0.15, 0.13, 0.20, 0.07, 0.02, 0.41;
    0.00, 0.02, 0.02, 0.16, 0.42, 0.00, 0.38] "What each zone sees of the surfaces (estimate)";
  constant Units.Ratio sunOnBody[Zones.count] = {0.04, 0.07, 0.005, 0.025, 0.035, 0.005}
    "Sunlight absorbed per area of skin or clothes, over the irradiance outside (estimate)";
  parameter Units.Area areas[7] = {windshield.area, window.area, roof.area, door.area, floor.area,
    dashboard.area, seat.area} "The surfaces, in the order of the columns of view";
  Units.HeatFlux emissions[7] = {windshield.emission, window.emission, roof.emission, door.emission,
    floor.emission, dashboard.emission, seat.emission} "In the same order";
  Units.HeatFlux irradiation = areas*emissions/sum(areas) "Each surface sees the mean of all";
  Units.HeatFlux sunFelt(start = 0, fixed = true, nominal = 1000)
    "Irradiance, as a globe sensor follows it";
  Units.Temperature radiant[Zones.count] = ((view*emissions + sunOnBody*sunFelt)/roof.sigma).^0.25
    "Mean radiant temperatures";
  Units.Velocity airSpeed[Zones.count] = {max(air.speed[i], 0) for i in 1:Zones.count}
    "Free of solver noise";
  Units.MassFlowRate massFlow = max(airflow, 0)*MoistAir.density(inlet_temperature) "Supplied air";
  Units.MassFlowRate leakage = (leakageAtRest + leakageArea*abs(vehicle_speed))
    *MoistAir.density(ambient_temperature) "Outside air through the seals";
  Units.Ratio ambientHumidityRatio = MoistAir.humidityRatio(ambient_temperature, ambient_humidity)
    "Water in the outside air";
  Units.Pressure vapourPressure = MoistAir.vapourPressure(humidityRatio) "In the cabin";
initial equation
  humidityRatio = min(ambientHumidityRatio, MoistAir.humidityRatio(T_start, 1));
equation
  assert(noEvent(recirculation >= 0 and recirculation <= 1), "cabin: recirculation must be 0 to 1");
  assert(noEvent(vent_distribution >= 0 and vent_distribution <= 1),
    "cabin: vent_distribution must be 0 to 1");
  assert(noEvent(airflow > -1e-4), "cabin: airflow must not be negative");
  assert(noEvent(humidityRatio > -1e-3), "cabin: condensate takes more water than the air holds");

  air.mass*der(humidityRatio) = people.water + added_moisture - condensate - ventedWater
    - windshield.film.condensation - window.film.condensation - mist.condensation;
  air.stirring*der(sunFelt) = solar_irradiance - sunFelt;

  connect(windshield.air, air.port);
  connect(window.air, air.port);
  connect(roof.air, air.port);
  connect(door.air, air.port);
  connect(floor.air, air.port);
  connect(dashboard.air, air.port);
  connect(seat.air, air.port);
  connect(seatRails.a, seat.port);
  connect(seatRails.b, floor.port);
  connect(crossBeam.a, dashboard.port);
  connect(crossBeam.b, floor.port);
  connect(pillars.a, roof.port);
  connect(pillars.b, door.port);
end Compartment;
