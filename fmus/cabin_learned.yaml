# Written by cosim identify.
# cosim-sha256:cf5f774b288bdb120b7a24725a09d5f80fc530488d2a8ffb2f58f15669ce0390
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
  door_opening: door_opening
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
  supply_temperature: {min: -23.9856 degC, max: 77.7183 degC}
  recirculation: {min: -0.02001 1, max: 1.02001 1}
  vent_distribution: {min: -0.02001 1, max: 1.02001 1}
  condensate: {min: -76.4605 g/h, max: 3897.58 g/h}
  door_opening: {min: 0 1, max: 0 1}
  cabin_temperature: {min: -29.4991 degC, max: 48.4295 degC}
  cabin_dew_point: {min: -45.0355 degC, max: 28.3686 degC}
  front_head_temperature: {min: -29.5005 degC, max: 48.5041 degC}
  front_torso_temperature: {min: -29.5089 degC, max: 48.928 degC}
  front_feet_temperature: {min: -29.5128 degC, max: 49.1284 degC}
  rear_head_temperature: {min: -29.4791 degC, max: 47.412 degC}
  rear_torso_temperature: {min: -29.4911 degC, max: 48.0213 degC}
  rear_feet_temperature: {min: -29.4968 degC, max: 48.3119 degC}
  front_head_radiant_temperature: {min: -29.6387 degC, max: 55.5485 degC}
  front_torso_radiant_temperature: {min: -29.7179 degC, max: 59.5861 degC}
  front_feet_radiant_temperature: {min: -29.5686 degC, max: 51.9726 degC}
  rear_head_radiant_temperature: {min: -29.6103 degC, max: 54.1015 degC}
  rear_torso_radiant_temperature: {min: -29.6406 degC, max: 55.6449 degC}
  rear_feet_radiant_temperature: {min: -29.5547 degC, max: 51.2628 degC}
  front_head_air_speed: {min: -0.0182638 m/s, max: 0.930997 m/s}
  front_torso_air_speed: {min: -0.0242933 m/s, max: 1.23835 m/s}
  front_feet_air_speed: {min: -0.011968 m/s, max: 0.610068 m/s}
  rear_head_air_speed: {min: -0.00917816 m/s, max: 0.467857 m/s}
  rear_torso_air_speed: {min: -0.010658 m/s, max: 0.543294 m/s}
  rear_feet_air_speed: {min: -0.00683884 m/s, max: 0.34861 m/s}
  windshield_temperature: {min: -29.4862 degC, max: 47.7739 degC}
  window_temperature: {min: -29.4761 degC, max: 47.2598 degC}
  roof_temperature: {min: -29.6257 degC, max: 54.8821 degC}
  door_temperature: {min: -29.5774 degC, max: 52.4208 degC}
  floor_temperature: {min: -29.4891 degC, max: 47.921 degC}
  dashboard_temperature: {min: -29.6511 degC, max: 56.1769 degC}
  seat_temperature: {min: -29.588 degC, max: 52.9615 degC}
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
