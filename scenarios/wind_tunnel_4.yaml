description: "Wind-tunnel trial 4: -10 °C, 60 min on fresh air at 50 km/h, 120 min off"
extends: wind_tunnel_1

inputs:
  ambient_temperature: -10 degC
  ambient_humidity: 70 %
  solar_irradiance: 0 W/m2
  vehicle_speed: {0 s: 50 km/h, 60 min: 0 km/h}
  occupants: {0 s: 1, 60 min: 0}
  clothing: 1.2
  cabin_setpoint: 24 degC
  blower_speed: {0 s: 0.65, 20 min: 0.45, 40 min: 0.3, 60 min: 0}
  recirculation: 0
  vent_distribution: 0
