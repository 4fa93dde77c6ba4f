description: "Wind-tunnel trial 2: -20 °C, 100 km/h, 30 min recirculated, 30 min fresh, 120 min off"
extends: wind_tunnel_1

inputs:
  ambient_temperature: -20 degC
  ambient_humidity: 80 %
  solar_irradiance: 0 W/m2
  vehicle_speed: {0 s: 100 km/h, 60 min: 0 km/h}
  occupants: {0 s: 2, 60 min: 0}
  clothing: 1.3
  cabin_setpoint: 25 degC
  blower_speed: {0 s: 0.8, 15 min: 0.5, 30 min: 0.45, 45 min: 0.4, 60 min: 0}
  recirculation: {0 s: 1, 30 min: 0}
  vent_distribution: 0
