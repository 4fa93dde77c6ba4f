description: One WLTC at 23 °C, in a car that has stood outside
plant: car
controllers: [climate]
duration: 30 min

inputs:
  vehicle_speed: {csv: wltc_3b.csv, column: speed}
  ambient_temperature: 23 degC
  ambient_humidity: 50 %
  solar_irradiance: 0 W/m2
  occupants: 1
  cabin_setpoint: 22 degC

signals:
  # People dress for the weather: a winter coat below -7 °C, and a shirt above 29 °C.
  clothing:
    formula: 1 clo * max(0.5, min(1.3, 1.15 - (ambient_temperature - 0 degC) / 45 K))
    unit: clo

requirements:
  comfort_reached: {when: time < 1 s, then: abs(pmv) < 0.5, within: 20 min}
  comfort_kept: {never: abs(pmv) > 0.7, for: 3 min, from: 20 min}
  clear_view: {always: windshield_margin > 0 K, from: 5 min}
  discharge_pressure: {never: discharge_pressure > 12.5 MPa}
  discharge_temperature: {never: discharge_temperature > 150 degC}
  suction_pressure: {never: suction_pressure < 0.85 MPa}
  no_indoor_ice: {never: (mode == 1 or mode == 2) and evaporator_temperature < 0 degC, for: 1 min}
  cool_battery: {never: battery_temperature > 45 degC}
  compressor_starts: {count: compressor_speed > 0 rpm, max: 3, per: 30 min}
  reversals: {count: mode > 0.5, max: 3, per: 30 min}
  drying_starts: {count: mode == 2, max: 3, per: 30 min}

plots:
  - {title: Mode of the supervisor, signals: climate_mode}
  - {title: Flaps and valves, signals: [recirculation, vent_distribution, reheat, chiller_opening]}
  - {title: Airflow, signals: airflow}
