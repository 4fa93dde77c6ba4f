description: "Wind-tunnel trial 3: 5 °C, added moisture, 100 km/h, recirculated then fresh, 30 min off"
extends: wind_tunnel_1
duration: 90 min

inputs:
  ambient_temperature: 5 degC
  ambient_humidity: 90 %
  solar_irradiance: 0 W/m2
  vehicle_speed: {0 s: 100 km/h, 60 min: 0 km/h}
  occupants: {0 s: 4, 60 min: 0}
  clothing: 1.0
  cabin_setpoint: 23 degC
  blower_speed: {0 s: 0.7, 10 min: 0.4, 30 min: 0.5, 60 min: 0}
  recirculation: {0 s: 1, 30 min: 0}
  vent_distribution: 0
  added_moisture: {0 s: 200 g/h, 45 min: 0 g/h}
  drying: {0 s: 0, 15 min: 1, 30 min: 0}
