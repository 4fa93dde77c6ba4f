description: One WLTC at 35 °C in the sun, in a car that has stood in the shade
extends: wltc_23

inputs:
  ambient_temperature: 35 degC
  ambient_humidity: 40 %
  solar_irradiance: 850 W/m2

expect:
  "*": {time_to_comfort: {max: 5.5 min}}
