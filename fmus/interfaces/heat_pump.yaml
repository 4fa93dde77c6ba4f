description: A heat pump that warms the air for a cabin, with a compressor and two expansion valves

# min and max bound what a scenario may ask for.
inputs:
  ambient_temperature:
    {unit: degC, min: -50, max: 60, description: Outdoor air temperature}
  inlet_temperature:
    unit: degC
    min: -50
    max: 80
    default: {signal: ambient_temperature}
    description: Temperature of the cabin air at the inlet of the indoor heat exchangers
  face_velocity:
    {unit: m/s, min: 0, max: 30, default: 3, description: Face velocity of the air at the outdoor evaporator}
  airflow:
    {unit: m3/h, min: 0, max: 2000, description: Cabin air volume flow asked of the blower at inlet density}
  compressor_speed:
    {unit: rpm, min: 0, max: 20000, description: Compressor shaft speed}
  eev1_opening:
    {unit: steps, min: 0, max: 1000, description: Opening of the first expansion valve (EEV1)}
  eev2_opening:
    {unit: steps, min: 0, max: 1000, description: Opening of the second expansion valve (EEV2)}

outputs:
  supply_temperature:
    {unit: degC, description: Temperature of the supply air to the cabin}
  discharge_pressure:
    {unit: MPa, description: Absolute high pressure at the compressor discharge}
  intermediate_pressure:
    {unit: MPa, description: Absolute pressure between the two expansion valves}
  discharge_temperature:
    {unit: degC, description: Refrigerant temperature at the compressor discharge}
  compressor_power:
    {unit: W, description: Electrical power of the compressor}
  heating_capacity:
    {unit: W, description: Heat flow into the cabin air}
  delivered_airflow:
    unit: m3/h
    default: {signal: airflow}
    description: Cabin air volume flow that the blower delivers at inlet density

setpoints:
  supply_setpoint:
    {unit: degC, min: -30, max: 90, description: Target for the supply air temperature}
  ambient_humidity:
    {unit: "%", min: 0, max: 100, description: Outdoor relative humidity; it tells whether frost would form}

# Ranges and rates (per 10 s) are those of Table 1 in the heat-pump paper; see docs/heat-pump.md.
actuators:
  compressor_speed: {min: 2000, max: 7000, off: 0, start: 2000, rate: 300, first_rate: 800}
  eev1_opening: {min: 70, max: 130, start: 90, rate: 6, first_rate: 25}
  eev2_opening: {min: 50, max: 110, start: 66, rate: 6, first_rate: 30}

protection: heat_pump_protection

derived:
  moving_cop: {moving_ratio: [heating_capacity, compressor_power], window: 120 s}

headline: [settling_time, mean_cop, energy]

metrics:
  settling_time:
    settling_time: supply_temperature
    setpoint: supply_setpoint
    band: 0.5 K
    description: Until the supply air stays within 0.5 K, after the worst event
  overshoot:
    overshoot: supply_temperature
    setpoint: supply_setpoint
    band: 0.5 K
    description: How far the supply air passes its setpoint, after the worst event
  largest_drop:
    largest_drop: supply_temperature
    description: How far the supply air cools, after the worst event
  mean_abs_error:
    mean_abs_error: supply_temperature
    setpoint: supply_setpoint
    description: Mean distance of the supply air from its setpoint
  mean_cop:
    mean_ratio: [heating_capacity, compressor_power]
    better: higher
    description: Time average of heat over power
  energy_cop:
    integral_ratio: [heating_capacity, compressor_power]
    better: higher
    description: Total heat over total energy
  energy:
    {integral: compressor_power, unit: kWh, better: lower, description: Energy of the compressor}
  peak_power:
    {max: compressor_power, better: lower, description: Highest power of the compressor}
  peak_discharge_pressure:
    {max: discharge_pressure, better: lower, description: Highest discharge pressure}
  peak_discharge_temperature:
    {max: discharge_temperature, better: lower, description: Highest discharge temperature}
  time_beyond_limits:
    time_beyond: {discharge_pressure: {max: 10 MPa}, discharge_temperature: {max: 135 degC}}
    description: Time above 10 MPa or 135 °C
  protection_interventions:
    {change: interventions, better: lower, description: Seconds in which the protection acted}
  mean_compressor_speed:
    {mean: compressor_speed, description: Time average of the speed}
  compressor_travel:
    {travel: compressor_speed, description: Sum of all changes of speed}
  eev1_travel: {travel: eev1_opening, description: Sum of all moves of EEV1}
  eev2_travel: {travel: eev2_opening, description: Sum of all moves of EEV2}

plots:
  - {title: Supply air, signals: supply_temperature, settling: settling_time}
  - {title: Compressor speed, signals: compressor_speed}
  - {title: Valve openings, signals: [eev1_opening, eev2_opening]}
  - {title: Pressures, signals: [discharge_pressure, intermediate_pressure], limits: [10 MPa]}
  - {title: Discharge temperature, signals: discharge_temperature, limits: [135 degC]}
  - {title: Compressor power, signals: compressor_power}
  - {title: COP over 120 s, signals: moving_cop}
