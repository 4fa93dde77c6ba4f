description: The circuit on the bench of an air conditioner; each measured point sets its conditions
plant: co2_circuit
duration: 100 min
step: 100 s
sample_period: 100 s

inputs:
  mode: 1
  fan_speed: 1
  ambient_humidity: 30 %
  recirculation: 1          # so that cabin_dew_point is that of all the air
  ambient_temperature: 35 degC
  inlet_temperature: 27 degC
  cabin_dew_point: 15 degC
  airflow: 480 m3/h
  compressor_speed: 5000 rpm
  pressure_setpoint: 9.5 MPa

# The bench measures the air just before and behind the evaporator.
parameters: {blower_rating: 0, casing_loss: 0}
record: ["outdoor_coil.temperature[1]"]
