description: A cold start, held to the heat pump's safety limits
plant: co2_heat_pump
controllers: [rule, fnn, bfnn, pi, mpc]
duration: 20 min

inputs:
  ambient_temperature: -10 degC
  face_velocity: 3 m/s
  supply_setpoint: 40 degC
  airflow: 300 m3/h

requirements:
  pressure: {never: discharge_pressure > 10 MPa}
  temperature: {never: discharge_temperature > 135 degC}
