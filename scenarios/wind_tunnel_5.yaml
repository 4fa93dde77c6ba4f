description: "Wind-tunnel trial 5: 43 °C and sun, 100 km/h, recirculated then fresh, 120 min off"
extends: wind_tunnel_1

inputs:
  ambient_temperature: 43 degC
  ambient_humidity: 20 %
  solar_irradiance: 900 W/m2
  vehicle_speed: {0 s: 100 km/h, 60 min: 0 km/h}
  occupants: {0 s: 2, 60 min: 0}
  clothing: 0.5
  cabin_setpoint: 24 degC
  blower_speed: {0 s: 1, 15 min: 0.8, 30 min: 0.9, 60 min: 0}
  recirculation: {0 s: 1, 30 min: 0}
  vent_distribution: 1
