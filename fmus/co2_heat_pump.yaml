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

parameters:
  start_temperature: {signal: ambient_temperature, unit: K}
