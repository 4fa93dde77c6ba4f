description: One WLTC at -7 °C, in a car that has stood outside
extends: wltc_23

inputs:
  ambient_temperature: -7 degC
  ambient_humidity: 70 %

expect:
  "*": {time_to_comfort: {max: 7 min}}
