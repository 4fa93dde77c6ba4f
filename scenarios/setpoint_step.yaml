description: Setpoint step from 35 to 40 °C at -10 °C
plant: co2_heat_pump
controllers: [rule, fnn, bfnn, pi, mpc]
warm_up: 20 min
duration: 15 min

inputs:
  ambient_temperature: -10 degC
  supply_setpoint: {0 s: 35 degC, 1 min: 40 degC}
  airflow: 300 m3/h
