description: A car's reversible CO₂ circuit, with moist air, frost, a chiller and a PTC booster
fmu: co2_circuit.fmu
interface: circuit

inputs:
  ambient_temperature: ambient_temperature
  ambient_humidity: ambient_humidity
  vehicle_speed: vehicle_speed
  inlet_temperature: inlet_temperature
  recirculation: recirculation
  cabin_dew_point: cabin_dew_point
  coolant_temperature: coolant_temperature
  chiller_flow: chiller_flow
  mode: mode
  airflow: airflow
  compressor_speed: compressor_speed
  eev1_opening: eev1_opening
  eev2_opening: eev2_opening
  pressure_setpoint: pressure_setpoint
  reheat: reheat
  chiller_opening: chiller_opening
  fan_speed: fan_speed
  booster: booster

outputs:
  supply_temperature: supply_temperature
  delivered_airflow: delivered_airflow
  condensate: condensate
  heating_capacity: heating_capacity
  cooling_capacity: cooling_capacity
  chiller_heat: chiller_heat
  discharge_pressure: discharge_pressure
  intermediate_pressure: intermediate_pressure
  suction_pressure: suction_pressure
  discharge_temperature: discharge_temperature
  evaporator_temperature: evaporator_temperature
  outdoor_coil_temperature: outdoor_coil_temperature
  face_velocity: face_velocity
  frost_mass: frost_mass
  blockage: blockage
  compressor_power: compressor_power
  ptc_power: ptc_power
  blower_power: blower_power
  fan_power: fan_power

parameters:
  start_temperature: {signal: ambient_temperature, unit: K}

valid:
  ambient_temperature: {min: -30 degC, max: 45 degC}
  inlet_temperature: {min: -30 degC, max: 60 degC}
  coolant_temperature: {min: -30 degC, max: 70 degC}
  airflow: {max: 700 m3/h}
  compressor_speed: {max: 8000 rpm}
  suction_pressure: {min: 0.6 MPa}
  discharge_pressure: {max: 14 MPa}
  discharge_temperature: {max: 190 degC}
  indoor_ice:
    never: 0.5 < mode < 2.5 and evaporator_temperature < 0 degC and condensate > 50 g/h
    description: the indoor coil would ice up, and the model lets its water drain
