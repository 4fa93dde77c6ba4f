description: Six operating conditions, each from a cold start (Figures 7 and 8)
extends: cold_start.yaml

signals:
  ratio_deviation: {formula: abs(intermediate_pressure / discharge_pressure - 0.88), unit: "1"}

metrics:
  steady_ratio_deviation: {mean: ratio_deviation, from: -2 min, better: lower}

sweep:
  inputs.ambient_temperature: [-10 degC, -20 degC]
  inputs.supply_setpoint: [35 degC, 40 degC, 45 degC]
