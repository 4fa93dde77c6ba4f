description: Slow traffic in mist at 2 °C, where frost blocks the outdoor coil until a defrost
extends: wltc_23
duration: 70 min

# The driver has chosen plenty of fresh air. At a lighter load the coil stays near 0 °C for hours.
controllers:
  - {use: climate, options: {recirculation: 0, least_airflow: 400 m3/h}}

inputs:
  vehicle_speed: 20 km/h
  ambient_temperature: 2 degC
  ambient_humidity: 95 %

requirements:
  defrost: {when: blockage > 0.5, then: blockage < 0.05, within: 20 min}
