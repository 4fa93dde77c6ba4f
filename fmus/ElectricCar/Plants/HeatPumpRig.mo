within ElectricCar.Plants;
model HeatPumpRig "The paper's heat pump, behind the signals of the interface heat_pump"
  extends Circuits.HeatPump(
    outdoor_air(temperature = ambient_temperature + Units.zero_celsius, velocity = face_velocity),
    blower(temperature = inlet_temperature + Units.zero_celsius, demand = airflow/3600),
    compressor(speed = compressor_speed/60),
    eev1(opening = eev1_opening),
    eev2(opening = eev2_opening));

  input Units.CelsiusTemperature ambient_temperature(start = -10) "Outdoor air";
  input Units.CelsiusTemperature inlet_temperature(start = -10) "Air that the blower draws in";
  input Units.Velocity face_velocity(start = 3) "Outdoor air at the evaporator";
  input Real airflow(unit = "m3/h", start = 300) "Cabin air asked for, at inlet density";
  input Real compressor_speed(unit = "rpm", start = 2000) "Compressor speed";
  input Real eev1_opening(unit = "steps", start = 90) "Valve between the gas coolers";
  input Real eev2_opening(unit = "steps", start = 66) "Valve before the evaporator";

  output Units.CelsiusTemperature supply_temperature = duct.sensor_temperature - Units.zero_celsius
    "Supply air, as measured";
  output Real discharge_pressure(unit = "MPa") = first_cooler.pressure/1e6 "Absolute";
  output Real intermediate_pressure(unit = "MPa") = second_cooler.pressure/1e6 "Absolute";
  output Units.CelsiusTemperature discharge_temperature =
    compressor.discharge_temperature - Units.zero_celsius "Gas that leaves the compressor";
  output Units.Power compressor_power = compressor.power "Electric power";
  output Units.Power heating_capacity = heat_delivered "Heat to the cabin air";
  output Real delivered_airflow(unit = "m3/h") = 3600*blower.volume_flow
    "Cabin air that the blower delivers, at inlet density";
end HeatPumpRig;
