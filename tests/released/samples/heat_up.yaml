description: The tank heats up
plant: tank
controllers:
  - {use: "proportional.py:Proportional", name: gentle, options: {gain: 0.5}}
duration: 2 min
inputs:
  water_setpoint: {csv: wish.csv, column: wish}
signals:
  watts: {formula: heating * 1000, unit: W}
sensors:
  water_temperature: {lag: 1 s}
metrics:
  peak: {max: watts}
expect:
  gentle: {settling_time: {max: 1 min}}
check: {time: 2 s, tolerances: {energy: 5 Wh}}
sweep:
  parameters.time_constant: [10, 12]
