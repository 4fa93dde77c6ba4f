within ElectricCar.Plants;
model ReversibleCircuit "The car's CO2 circuit, behind the signals of the interface circuit"
  extends Circuits.Reversible(
    compressor(demand = compressor_speed/60),
    eev1(opening = min(eev1_opening, widest)),
    eev2(opening = min(eev2_opening, widest)),
    regulator(setpoint = pressure_setpoint),
    selector(mode = mode, reheat = Smooth.share(reheat),
      chiller_opening = Smooth.share(chiller_opening)),
    coolant(volume_flow = chiller_flow, temperature = coolant_temperature),
    fan(temperature = ambient_temperature, humidity_ratio = ambient_humidity_ratio,
      speed = Smooth.share(fan_speed), vehicle_speed = vehicle_speed),
    blower(demand = airflow, temperature = inlet_temperature,
      humidity_ratio = (1 - Smooth.share(recirculation))*ambient_humidity_ratio
        + Smooth.share(recirculation)*MoistAir.humidityRatio(cabin_dew_point, 1)),
    heater(duty = blower.running*Smooth.share(booster)));

  input Units.Temperature ambient_temperature(start = 263.15) "Outdoor air";
  input Units.Ratio ambient_humidity(start = 0.5) "Relative humidity outside";
  input Units.Velocity vehicle_speed(start = 0) "Speed through the air";
  input Units.Temperature inlet_temperature(start = 263.15) "Air that the blower draws in";
  input Units.Ratio recirculation(start = 0) "Share of that air that comes from the cabin";
  input Units.Temperature cabin_dew_point(start = 253.15) "Of that share";
  input Units.Temperature coolant_temperature(start = 263.15) "Coolant before the chiller";
  input Units.VolumeFlowRate chiller_flow(start = 0) "Coolant through the chiller";
  input Units.Ratio mode(start = 0) "0 heating, 1 cooling, 2 drying, 3 defrost, 4 chilling";
  input Units.VolumeFlowRate airflow(start = 0.08) "Cabin air asked for, at inlet density";
  input Real compressor_speed(unit = "rpm", start = 2000) "Compressor speed; 0 stops it";
  input Real eev1_opening(unit = "steps", start = 90) "First throttle in heating";
  input Real eev2_opening(unit = "steps", start = 66) "Second throttle in heating";
  input Units.Pressure pressure_setpoint(start = 9e6) "High pressure in the regulated modes";
  input Units.Ratio reheat(start = 0.5) "Share of the air that passes the gas cooler in drying";
  input Units.Ratio chiller_opening(start = 0) "Refrigerant to the chiller";
  input Units.Ratio fan_speed(start = 0.9) "Share of full speed";
  input Units.Ratio booster(start = 0) "Share of the PTC heater's power";

  output Units.Temperature supply_temperature = casing.outlet.temperature "Air at the outlets";
  output Units.VolumeFlowRate delivered_airflow = blower.delivered "At inlet density";
  output Units.MassFlowRate condensate = indoor_coil.water_from_air "Water from the cabin air";
  output Units.Power heating_capacity = heat_delivered "Sensible heat to the cabin air";
  output Units.Power cooling_capacity = MoistAir.latent_heat*condensate - heat_delivered
    "Sensible and latent heat from the cabin air";
  output Units.Power chiller_heat = chiller.heat_from_coolant "Heat from the coolant";
  output Units.Pressure discharge_pressure = gas_cooler.pressure "Absolute";
  output Units.Pressure intermediate_pressure = indoor_coil.pressure "Absolute, in the indoor coil";
  output Units.Pressure suction_pressure = accumulator.pressure "Absolute";
  output Units.Temperature discharge_temperature = compressor.discharge_temperature
    "Gas that leaves the compressor";
  output Units.Temperature evaporator_temperature = indoor_coil.air_outlet.temperature
    "Air behind the indoor coil";
  output Units.Temperature outdoor_coil_temperature = outdoor_coil.wall_temperature[1]
    "Wall at the end that a defrost reaches last";
  output Units.Velocity face_velocity = fan.velocity "Outdoor air at the coil";
  output Units.Mass frost_mass = max(outdoor_coil.frost_mass, 0) "On the outdoor coil";
  output Units.Ratio blockage = 1 - fan.velocity/fan.clear_velocity "Share of its air that is lost";
  output Units.Power compressor_power = compressor.power "Electric, high voltage";
  output Units.Power ptc_power = heater.power "Electric, high voltage";
  output Units.Power blower_power = blower.power "Electric, low voltage";
  output Units.Power fan_power = fan.power "Electric, low voltage";
protected
  constant Real widest(unit = "1") = 250 "Steps at which EEV1 and EEV2 are fully open";
  Units.Ratio ambient_humidity_ratio = MoistAir.humidityRatio(ambient_temperature, ambient_humidity)
    "Water in the outdoor air";
  annotation(experiment(Tolerance = 5e-5));
end ReversibleCircuit;
