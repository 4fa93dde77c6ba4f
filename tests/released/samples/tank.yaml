description: A lag, as a tank
fmu: lag.fmu
interface: tank_interface.yaml
inputs:
  heating: {variable: u, unit: W}
outputs:
  water_temperature: {variable: y, unit: degC}
parameters: {gain: 0.002, time_constant: 10}
signals:
  water_kelvin: {formula: water_temperature + 273.15, unit: K}
valid:
  water_temperature: {max: 95 degC}
