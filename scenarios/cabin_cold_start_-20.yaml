description: The heat pump warms the cabin from -20 °C, with 40 % of the air recirculated
plant: {heat_pump: co2_heat_pump, cabin: cabin}
always: [cabin_thermostat]
controllers: [rule, fnn, bfnn, pi, mpc]
duration: 30 min

inputs:
  ambient_temperature: -20 degC
  ambient_humidity: 80 %
  vehicle_speed: 50 km/h
  occupants: 2
  clothing: 1.3
  cabin_setpoint: 24 degC
  airflow: 350 m3/h
  recirculation: 0.4

expect:
  "*":
    peak_discharge_pressure: {max: 10 MPa}
    peak_discharge_temperature: {max: 135 degC}
    time_to_comfort: {max: 30 min}
