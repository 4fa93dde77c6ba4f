description: Heating up from -10 °C
plant: co2_heat_pump # a shipped plant; `cosim inspect YOUR.fmu` drafts a plant file for yours
controllers:
  - rule # shipped, for comparison
  - name: mine
    use: ../controllers/speed_control.py:SpeedControl
    options: {gain: 150}
duration: 20 min

inputs:
  ambient_temperature: -10 degC
  airflow: 400 m3/h
  supply_setpoint: 40 degC

expect:
  "*":
    peak_discharge_pressure: {max: 10 MPa}
  mine:
    settling_time: {max: 12 min}

# To let a better result pass, and fail only a worse one:
# check: {gate: metrics}
