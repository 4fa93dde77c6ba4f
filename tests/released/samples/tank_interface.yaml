description: A tank of water with a heater
inputs:
  heating: {unit: kW, min: 0, max: 50, default: 0, tolerance: 0.1}
outputs:
  water_temperature: {unit: degC, tolerance: 0.2}
setpoints:
  water_setpoint: {unit: degC}
actuators:
  heating: {min: 0, max: 40, start: 0, rate: 100}
metrics:
  settling_time: {settling_time: water_temperature, setpoint: water_setpoint, band: 1 K, tolerance: 5}
  energy: {integral: heating, unit: kWh, better: lower}
plots:
  - {title: Water, signals: water_temperature, settling: settling_time, limits: [60 degC]}
