description: A car's reversible refrigerant circuit, with its HVAC unit, outdoor fan and chiller

# min and max bound what a scenario may ask for. The signals that heat_pump has mean the same here.
inputs:
  ambient_temperature:
    {unit: degC, min: -50, max: 60, description: Outdoor air temperature}
  ambient_humidity:
    {unit: "%", min: 0, max: 100, default: 50, description: Outdoor relative humidity}
  vehicle_speed:
    {unit: km/h, min: 0, max: 300, default: 0, description: Speed of the vehicle}
  inlet_temperature:
    unit: degC
    min: -50
    max: 80
    default: {signal: ambient_temperature}
    description: Temperature of the mixed air that the blower draws in
  recirculation:
    {unit: "1", min: 0, max: 1, default: 0, description: Share of the air drawn from the cabin}
  cabin_dew_point:
    {unit: degC, min: -80, max: 60, default: 5, description: Dew point of the recirculated air}
  coolant_temperature:
    unit: degC
    min: -50
    max: 110
    default: {signal: ambient_temperature}
    description: Temperature of the coolant before the chiller
  chiller_flow:
    {unit: L/min, min: 0, max: 100, default: 0, description: Coolant flow through the chiller}

  mode:
    unit: "1"
    min: 0
    max: 4
    default: 0
    description: 0 is heating, 1 cooling, 2 drying, 3 defrost, and 4 chilling the coolant alone
  airflow:
    unit: m3/h
    min: 0
    max: 2000
    description: Cabin air volume flow asked of the blower at inlet density
  compressor_speed:
    {unit: rpm, min: 0, max: 20000, description: Compressor shaft speed; 0 stops it}
  eev1_opening:
    {unit: steps, min: 0, max: 1000, default: 90, description: First expansion valve in heating}
  eev2_opening:
    {unit: steps, min: 0, max: 1000, default: 66, description: Second expansion valve in heating}
  pressure_setpoint:
    unit: MPa
    min: 1
    max: 14
    description: Discharge pressure that the circuit holds in cooling, drying and chilling
  reheat:
    unit: "1"
    min: 0
    max: 1
    default: 0.5
    description: Share of the dried air that passes the gas cooler, in drying
  chiller_opening:
    unit: "1"
    min: 0
    max: 1
    default: 0
    description: Refrigerant to the chiller; in a defrost its share, and the indoor coil has the rest
  fan_speed:
    {unit: "1", min: 0, max: 1, default: 0.8, description: Share of the outdoor fan's full speed}
  booster:
    {unit: "1", min: 0, max: 1, default: 0, description: Share of the PTC heater's power}

outputs:
  supply_temperature: {unit: degC, description: Temperature of the supply air to the cabin}
  delivered_airflow:
    unit: m3/h
    default: {signal: airflow}
    description: Cabin air volume flow that the blower delivers at inlet density
  condensate: {unit: g/h, description: Water that the indoor coil takes from the cabin air}
  heating_capacity: {unit: W, description: Sensible heat into the cabin air from inlet to supply}
  cooling_capacity: {unit: W, description: Sensible and latent heat out of the cabin air}
  chiller_heat: {unit: W, description: Heat that the chiller takes from the coolant}
  discharge_pressure: {unit: MPa, description: Absolute pressure at the compressor discharge}
  intermediate_pressure:
    {unit: MPa, description: Absolute pressure in the indoor coil; in heating between the valves}
  suction_pressure: {unit: MPa, description: Absolute pressure at the compressor suction}
  discharge_temperature:
    {unit: degC, description: Refrigerant temperature at the compressor discharge}
  evaporator_temperature: {unit: degC, description: Air behind the indoor coil}
  outdoor_coil_temperature: {unit: degC, description: Wall of the outdoor coil}
  face_velocity: {unit: m/s, description: Face velocity of the air at the outdoor coil}
  frost_mass: {unit: kg, description: Frost on the outdoor coil}
  blockage: {unit: "1", description: Share of the outdoor coil's air that the frost holds back}
  compressor_power: {unit: W, description: Electrical power of the compressor}
  ptc_power: {unit: W, description: Electrical power of the PTC heater}
  blower_power: {unit: W, description: Electrical power of the blower}
  fan_power: {unit: W, description: Electrical power of the outdoor fan}

setpoints:
  supply_setpoint:
    {unit: degC, min: -30, max: 90, description: Target for the supply air temperature}

signals:
  pressure_setpoint:
    formula: max(5 MPa, 8.6 MPa + (ambient_temperature - 30 degC) * 0.17 MPa / 1 K)
    unit: MPa

# As in heat_pump, but that a car's compressor can run more slowly than the rig's.
actuators:
  compressor_speed: {min: 1000, max: 7000, off: 0, start: 2000, rate: 300, first_rate: 800}
  eev1_opening: {min: 40, max: 130, start: 90, rate: 6, first_rate: 25}
  eev2_opening: {min: 20, max: 110, start: 66, rate: 6, first_rate: 30}

protection: "cosim_controllers.circuit_protection:CircuitProtection"

headline: [time_beyond_limits, compressor_energy]

metrics:
  settling_time:
    settling_time: supply_temperature
    setpoint: supply_setpoint
    band: 0.5 K
    description: Until the supply air stays within 0.5 K, after the worst event
  mean_abs_error:
    mean_abs_error: supply_temperature
    setpoint: supply_setpoint
    description: Mean distance of the supply air from its setpoint
  compressor_energy:
    {integral: compressor_power, unit: kWh, better: lower, description: Energy of the compressor}
  ptc_energy:
    {integral: ptc_power, unit: kWh, better: lower, description: Energy of the PTC heater}
  blower_energy:
    {integral: blower_power, unit: kWh, better: lower, description: Energy of the blower}
  fan_energy:
    {integral: fan_power, unit: kWh, better: lower, description: Energy of the outdoor fan}
  peak_discharge_pressure:
    {max: discharge_pressure, better: lower, description: Highest discharge pressure}
  peak_discharge_temperature:
    {max: discharge_temperature, better: lower, description: Highest discharge temperature}
  peak_blockage:
    {max: blockage, better: lower, description: Most of the outdoor air that frost holds back}
  time_beyond_limits:
    time_beyond:
      discharge_pressure: {max: 12.5 MPa}
      discharge_temperature: {max: 150 degC}
      suction_pressure: {min: 0.85 MPa}
    description: Time above 12.5 MPa or 150 °C at the discharge, or below 0.85 MPa at the suction
  protection_interventions:
    {change: interventions, better: lower, description: Seconds in which the protection acted}

plots:
  - {title: Supply air, signals: [supply_temperature, supply_setpoint, evaporator_temperature]}
  - {title: Mode, signals: mode}
  - {title: Compressor speed, signals: compressor_speed}
  - title: Pressures
    signals: [discharge_pressure, intermediate_pressure, suction_pressure]
    limits: [12.5 MPa]
  - {title: Discharge temperature, signals: discharge_temperature, limits: [150 degC]}
  - {title: Electrical power, signals: [compressor_power, ptc_power, blower_power, fan_power]}
  - {title: Outdoor air lost to frost, signals: blockage}
