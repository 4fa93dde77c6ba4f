# For `--plant` in a scenario of the heat pump, and for `cosim train`.
description: The reversible CO₂ circuit, held in heating and in dry air, as a heat pump
fmu: co2_circuit.fmu
interface: heat_pump

inputs:
  ambient_temperature: ambient_temperature
  inlet_temperature: inlet_temperature
  face_velocity: {variable: vehicle_speed, unit: m/s, scale: 0.12}   # fan.ram_share, with the fan off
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
  coolant_temperature: {signal: ambient_temperature, unit: K}
  mode: 0
  ambient_humidity: 0
  recirculation: 0
  cabin_dew_point: -20 degC
  fan_speed: 0
  booster: 0
  reheat: 0
  chiller_flow: 0
  chiller_opening: 0
  pressure_setpoint: 9 MPa

valid:
  ambient_temperature: {min: -30 degC, max: 45 degC}
  inlet_temperature: {min: -30 degC, max: 60 degC}
  airflow: {max: 700 m3/h}
  face_velocity: {min: 0.5 m/s}
  frost:
    never: ambient_temperature < 7 degC and ambient_humidity > 70 %
    description: the outdoor coil would frost, and this plant file keeps its air dry; use co2_circuit
