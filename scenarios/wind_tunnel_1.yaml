# The five trials follow the paper's timing, vehicle speeds and intake settings. Weather, setpoints,
# occupants and blower speeds are our own choice: see docs/cabin.md.
description: "Wind-tunnel trial 1: 35 °C and sun, 60 min on fresh air at 50 km/h, 120 min off"
plant: {hvac: hvac, cabin: cabin}
controllers: [{use: cabin_thermostat, options: {hottest: 60}}]
duration: 180 min
sample_period: 5 s

inputs:
  ambient_temperature: 35 degC
  ambient_humidity: 40 %
  solar_irradiance: 600 W/m2
  vehicle_speed: {0 s: 50 km/h, 60 min: 0 km/h}
  occupants: {0 s: 1, 60 min: 0}
  clothing: 0.5
  cabin_setpoint: 24 degC
  blower_speed: {0 s: 1, 20 min: 0.8, 40 min: 0.6, 60 min: 0}
  recirculation: 0
  vent_distribution: 1
