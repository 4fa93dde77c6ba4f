description: An HVAC unit with blower, evaporator, PTC heater and ducts
fmu: hvac.fmu
interface: hvac
inputs:
  ambient_temperature: ambient_temperature
  ambient_humidity: ambient_humidity
  vehicle_speed: vehicle_speed
  recirculation: recirculation
  blower_speed: blower_speed
  supply_setpoint: supply_setpoint
  drying: drying
  front_feet_temperature: return_temperature
  cabin_dew_point: return_dew_point
outputs:
  airflow: airflow
  inlet_temperature: inlet_temperature
  supply_temperature: supply_temperature
  evaporator_temperature: evaporator_temperature
  condensate: condensate
  blower_power: blower_power
  fan_power: fan_power
  compressor_power: compressor_power
  ptc_power: ptc_power
parameters:
  T_start: {signal: ambient_temperature, unit: K}
valid:
  ambient_temperature: {min: -30 degC, max: 45 degC}
