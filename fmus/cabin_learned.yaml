# Written by cosim identify.
description: "A sum of lags, learned from 80 trips with 28,880 samples of 10 s"
fmu: cabin_learned.fmu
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
outputs:
  cabin_temperature: cabin_temperature
  cabin_dew_point: cabin_dew_point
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
parameters:  # as the records start
  cabin_temperature_start: {signal: ambient_temperature}
  cabin_dew_point_start: {signal: ambient_dew_point}
  front_head_temperature_start: {signal: ambient_temperature}
  front_torso_temperature_start: {signal: ambient_temperature}
  front_feet_temperature_start: {signal: ambient_temperature}
  rear_head_temperature_start: {signal: ambient_temperature}
  rear_torso_temperature_start: {signal: ambient_temperature}
  rear_feet_temperature_start: {signal: ambient_temperature}
  front_head_radiant_temperature_start: {signal: ambient_temperature}
  front_torso_radiant_temperature_start: {signal: ambient_temperature}
  front_feet_radiant_temperature_start: {signal: ambient_temperature}
  rear_head_radiant_temperature_start: {signal: ambient_temperature}
  rear_torso_radiant_temperature_start: {signal: ambient_temperature}
  rear_feet_radiant_temperature_start: {signal: ambient_temperature}
  front_head_air_speed_start: 0
  front_torso_air_speed_start: 0
  front_feet_air_speed_start: 0
  rear_head_air_speed_start: 0
  rear_torso_air_speed_start: 0
  rear_feet_air_speed_start: 0
  windshield_temperature_start: {signal: ambient_temperature}
  window_temperature_start: {signal: ambient_temperature}
  roof_temperature_start: {signal: ambient_temperature}
  door_temperature_start: {signal: ambient_temperature}
  floor_temperature_start: {signal: ambient_temperature}
  dashboard_temperature_start: {signal: ambient_temperature}
  seat_temperature_start: {signal: ambient_temperature}
valid:  # the range of the training data, and 2% more
  ambient_temperature: {min: -33.2268 degC, max: 47.5897 degC}
  ambient_humidity: {min: 18.5191 %, max: 95.4809 %}
  vehicle_speed: {min: -2.5993 km/h, max: 132.499 km/h}
  solar_irradiance: {min: -19.7505 W/m2, max: 1006.78 W/m2}
  occupants: {min: -0.08004 1, max: 4.08004 1}
  added_moisture: {min: -3.92056 g/h, max: 199.851 g/h}
  airflow: {min: -9.0045 m3/h, max: 459.005 m3/h}
  inlet_temperature: {min: -30.0808 degC, max: 47.528 degC}
  supply_temperature: {min: -24.0018 degC, max: 78.4917 degC}
  recirculation: {min: -0.02001 1, max: 1.02001 1}
  vent_distribution: {min: -0.02001 1, max: 1.02001 1}
  condensate: {min: -72.9643 g/h, max: 3719.36 g/h}
  cabin_temperature: {min: -29.5797 degC, max: 52.5391 degC}
  cabin_dew_point: {min: -45.0378 degC, max: 28.4861 degC}
  front_head_temperature: {min: -29.5832 degC, max: 52.7196 degC}
  front_torso_temperature: {min: -29.5915 degC, max: 53.1427 degC}
  front_feet_temperature: {min: -29.5703 degC, max: 52.0592 degC}
  rear_head_temperature: {min: -29.5747 degC, max: 52.2851 degC}
  rear_torso_temperature: {min: -29.5812 degC, max: 52.6168 degC}
  rear_feet_temperature: {min: -29.5638 degC, max: 51.7265 degC}
  front_head_radiant_temperature: {min: -29.6722 degC, max: 57.2541 degC}
  front_torso_radiant_temperature: {min: -29.7523 degC, max: 61.3375 degC}
  front_feet_radiant_temperature: {min: -29.6056 degC, max: 53.8615 degC}
  rear_head_radiant_temperature: {min: -29.6466 degC, max: 55.9503 degC}
  rear_torso_radiant_temperature: {min: -29.6786 degC, max: 57.5818 degC}
  rear_feet_radiant_temperature: {min: -29.5941 degC, max: 53.2718 degC}
  front_head_air_speed: {min: -0.0182638 m/s, max: 0.930997 m/s}
  front_torso_air_speed: {min: -0.0242933 m/s, max: 1.23835 m/s}
  front_feet_air_speed: {min: -0.0119682 m/s, max: 0.610079 m/s}
  rear_head_air_speed: {min: -0.00915691 m/s, max: 0.466774 m/s}
  rear_torso_air_speed: {min: -0.010658 m/s, max: 0.543294 m/s}
  rear_feet_air_speed: {min: -0.00683897 m/s, max: 0.348616 m/s}
  windshield_temperature: {min: -29.5087 degC, max: 48.921 degC}
  window_temperature: {min: -29.4849 degC, max: 47.7077 degC}
  roof_temperature: {min: -29.67 degC, max: 57.1411 degC}
  door_temperature: {min: -29.6179 degC, max: 54.4857 degC}
  floor_temperature: {min: -29.5251 degC, max: 49.7574 degC}
  dashboard_temperature: {min: -29.6858 degC, max: 57.9481 degC}
  seat_temperature: {min: -29.6315 degC, max: 55.1778 degC}
signals:  # Magnus's formula
  cabin_humidity:
    formula: 100 * exp(17.625 * cabin_dew_point / (243.04 + cabin_dew_point) - 17.625 * cabin_temperature / (243.04 + cabin_temperature))
    unit: "%"
  ambient_exponent:
    formula: log(max(ambient_humidity, 0.1) / 100) + 17.625 * ambient_temperature / (243.04 + ambient_temperature)
    unit: "1"
  ambient_dew_point:
    formula: 243.04 * ambient_exponent / (17.625 - ambient_exponent)
    unit: degC
