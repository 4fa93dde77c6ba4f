description: The cabin of the measured car, with its resistive heater; each trip sets the conditions
plant:
  hvac: hvac
  cabin: {use: cabin, parameters: {T_start: {signal: soak_temperature, unit: K}}}
duration: 1 min
step: 10 s
coupling: held

inputs:
  ambient_temperature: 10 degC
  vehicle_speed: 50 km/h
  cabin_setpoint: 22 degC
  first_cabin_temperature: 10 degC abs
  # The trips have no sun, humidity or airflow. These values and the options below are fitted, and
  # describe that car's habits. They are no part of the shipped plants.
  summer_sun: 430                 # W/m2
  summer_drying: 0.307
  soak_share: 1.03
  recirculation: 0.625

signals:
  # The summer trips are from 14 to 34 °C, and the winter trips below 12 °C.
  summer: {formula: "min(max((ambient_temperature - 10 degC) / 5 K, 0), 1)", unit: "1"}
  solar_irradiance: {formula: summer_sun * 1 W/m2 * summer, unit: W/m2}
  drying: {formula: summer_drying * summer, unit: "1"}
  vent_distribution: {formula: "min(max((ambient_temperature - 10 degC) / 10 K, 0), 1)", unit: "1"}
  climate_power: {formula: ptc_power + compressor_power, unit: W}
  # A parked car's air and seats have come nearer to the ambient than its sensor has.
  soak_temperature:
    formula: ambient_temperature + soak_share * (first_cabin_temperature - ambient_temperature)
    unit: degC

parameters:
  hvac.heater.capacity: 3990      # J/K; that car's heater warms a coolant loop
  hvac.refrigerant.carnot_share: 0.201

controllers:
  - use: dashboard.py:Dashboard
    name: dashboard
    options:
      first_reading: 10 degC
      sensor_lag: 105 s
      sensor_weight: 0.548
      offset: -1.13
      cold_offset: 1.52
      restart_share: 0.0588
      gain: 4.62
      mild_share: 0.292
      weather_gain: 1.14
      least_blower: 0.25
      blower_gain: 0.0161
      cooling_blower_gain: 0.0155
