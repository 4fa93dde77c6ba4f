description: A cold start, and then a step in the airflow and in the setpoint
plant: co2_heat_pump
duration: 15 min

inputs:
  ambient_temperature: -10 degC
  airflow: {0 s: 300 m3/h, 8 min: 450 m3/h}
  supply_setpoint: {0 s: 40 degC, 12 min: 40 degC}

sensors:
  supply_temperature: {noise: 0.05 K}

sweep:
  samples: 100
  inputs.ambient_temperature: {min: -20 degC, max: 0 degC}
  inputs.airflow.8 min: {min: 300 m3/h, max: 500 m3/h}
  inputs.supply_setpoint.12 min: {min: 35 degC, max: 45 degC}
