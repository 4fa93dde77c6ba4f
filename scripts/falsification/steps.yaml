description: Steps of the airflow and the setpoint, held to the heat pump's safety limits
extends: cold_start.yaml
warm_up: 10 min
duration: 10 min

inputs:
  supply_setpoint: {0 s: 40 degC, 1 min: 45 degC}
  airflow: {0 s: 550 m3/h, 2 min: 300 m3/h}
