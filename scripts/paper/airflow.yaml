description: Airflow step from 300 to 550 m³/h (Figure 10)
extends: airflow_step

metrics:
  steady_power: {mean: compressor_power, from: -2 min, better: lower}
  steady_cop: {final: moving_cop, better: higher}
