description: The six operating conditions, each from a settled run at 30 °C
extends: operating_conditions.yaml
warm_up: 20 min
duration: 15 min

sweep:
  inputs.ambient_temperature: [-10 degC, -20 degC]
  inputs.supply_setpoint:
    - {0 s: 30 degC, 1 min: 35 degC}
    - {0 s: 30 degC, 1 min: 40 degC}
    - {0 s: 30 degC, 1 min: 45 degC}
