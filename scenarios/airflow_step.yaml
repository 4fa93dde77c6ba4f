description: Airflow step at -10 °C
plant: co2_heat_pump
controllers: [rule, fnn, bfnn, pi, mpc]
warm_up: 20 min
duration: 20 min

inputs:
  ambient_temperature: -10 degC
  supply_setpoint: 40 degC
  airflow: {0 s: 300 m3/h, 5 min: 550 m3/h}
