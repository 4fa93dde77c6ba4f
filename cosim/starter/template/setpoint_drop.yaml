description: The setpoint drops by 4 K
extends: warm_up.yaml
warm_up: 20 min

inputs:
  supply_setpoint: {0 s: 40 degC, 5 min: 36 degC}
