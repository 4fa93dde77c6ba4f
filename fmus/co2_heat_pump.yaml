description: The CO₂ heat pump of an electric car, with secondary throttling
fmu: co2_heat_pump.fmu
interface: heat_pump

inputs:
  ambient_temperature: ambient_temperature
  inlet_temperature: inlet_temperature
  face_velocity: face_velocity
  airflow: airflow
  compressor_speed: compressor_speed
  eev1_opening: eev1_opening
  eev2_opening: eev2_opening

outputs:
  supply_temperature: supply_temperature
  discharge_pressure: discharge_pressure
  intermediate_pressure: intermediate_pressure
  discharge_temperature: discharge_temperature
  compressor_power: compressor_power
  heating_capacity: heating_capacity
  delivered_airflow: delivered_airflow

parameters:
  start_temperature: {signal: ambient_temperature, unit: K}

valid:
  ambient_temperature: {min: -30 degC, max: 15 degC}
  inlet_temperature: {min: -30 degC, max: 30 degC}
  airflow: {max: 700 m3/h}
  face_velocity: {min: 0.5 m/s}
  frost:
    never: -7 degC < ambient_temperature < 7 degC and ambient_humidity > 70 %
    description: the evaporator would frost, and the model has no frost
