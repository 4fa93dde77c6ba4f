description: Cold start at -20 °C
plant: co2_heat_pump
controllers: [rule, fnn, bfnn, pi, mpc]
duration: 30 min

inputs:
  ambient_temperature: -20 degC
  supply_setpoint: 40 degC
  airflow: 300 m3/h
