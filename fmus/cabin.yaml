description: A four-seat city car's cabin, with six air zones, sun, occupants and humidity
fmu: cabin.fmu
interface: cabin
inputs:
  ambient_temperature: ambient_temperature
  ambient_humidity: ambient_humidity
  vehicle_speed: vehicle_speed
  solar_irradiance: solar_irradiance
  occupants: occupants
  added_moisture: added_moisture
  airflow: airflow
  inlet_temperature: inlet_temperature
  supply_temperature: supply_temperature
  recirculation: recirculation
  vent_distribution: vent_distribution
  condensate: condensate
  door_opening: door_opening
outputs:
  cabin_temperature: cabin_temperature
  cabin_dew_point: cabin_dew_point
  cabin_humidity: cabin_humidity
  front_head_temperature: front_head_temperature
  front_torso_temperature: front_torso_temperature
  front_feet_temperature: front_feet_temperature
  rear_head_temperature: rear_head_temperature
  rear_torso_temperature: rear_torso_temperature
  rear_feet_temperature: rear_feet_temperature
  front_head_radiant_temperature: front_head_radiant_temperature
  front_torso_radiant_temperature: front_torso_radiant_temperature
  front_feet_radiant_temperature: front_feet_radiant_temperature
  rear_head_radiant_temperature: rear_head_radiant_temperature
  rear_torso_radiant_temperature: rear_torso_radiant_temperature
  rear_feet_radiant_temperature: rear_feet_radiant_temperature
  front_head_air_speed: front_head_air_speed
  front_torso_air_speed: front_torso_air_speed
  front_feet_air_speed: front_feet_air_speed
  rear_head_air_speed: rear_head_air_speed
  rear_torso_air_speed: rear_torso_air_speed
  rear_feet_air_speed: rear_feet_air_speed
  windshield_temperature: windshield_temperature
  window_temperature: window_temperature
  roof_temperature: roof_temperature
  door_temperature: door_temperature
  floor_temperature: floor_temperature
  dashboard_temperature: dashboard_temperature
  seat_temperature: seat_temperature
parameters:
  T_start: {signal: ambient_temperature, unit: K}
valid:
  ambient_temperature: {min: -30 degC, max: 45 degC}
  open_while_driving:
    never: door_opening > 0 and vehicle_speed > 10 km/h
    description: the air through the door does not follow the car's speed
