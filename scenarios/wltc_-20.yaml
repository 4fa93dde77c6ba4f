description: One WLTC at -20 °C, in a car that has stood outside
extends: wltc_23

inputs:
  ambient_temperature: -20 degC
  ambient_humidity: 70 %

expect:
  "*": {time_to_comfort: {max: 10.5 min}}
