description: A city car's road load, drive unit and brakes
fmu: drivetrain.fmu
interface: drivetrain

inputs:
  vehicle_speed: vehicle_speed
  announced_acceleration: acceleration
  slope: slope
  ambient_temperature: ambient_temperature
  charge_limit: charge_limit
  drive_coolant_temperature: drive_coolant_temperature

outputs:
  drive_power: drive_power
  drive_heat: drive_heat
  drive_temperature: drive_temperature

parameters:
  start_temperature: {signal: ambient_temperature, unit: K}

valid:
  ambient_temperature: {min: -30 degC, max: 45 degC}
  vehicle_speed: {max: 155 km/h}
  slope: {min: -25 %, max: 25 %}
  drive_power: {max: 140 kW}
  drive_temperature: {max: 130 degC}
