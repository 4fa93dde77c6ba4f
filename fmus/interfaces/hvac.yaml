description: An HVAC unit that heats, cools and dries the air for a cabin, with its own inner loops

inputs:
  ambient_temperature:
    {unit: degC, min: -50, max: 60, description: Outdoor air temperature}
  ambient_humidity:
    {unit: "%", min: 0, max: 100, default: 50, description: Outdoor relative humidity}
  vehicle_speed:
    {unit: km/h, min: 0, max: 300, default: 0, description: Speed of the vehicle}
  recirculation:
    {unit: "1", min: 0, max: 1, default: 0, description: Share of the air drawn from the cabin}
  blower_speed:
    {unit: "1", min: 0, max: 1, description: Share of full speed; 0 is all off}
  supply_setpoint:
    {unit: degC, min: -30, max: 90, description: Target for the supply air temperature}
  drying:
    {unit: "1", min: 0, max: 1, default: 0, description: 1 cools the air fully and reheats it}
  front_feet_temperature:
    {unit: degC, min: -50, max: 100, description: Cabin air at the intake}
  cabin_dew_point:
    {unit: degC, min: -80, max: 60, description: Dew point of the cabin air}

outputs:
  airflow: {unit: m3/h, description: Cabin air volume flow at inlet density}
  inlet_temperature: {unit: degC, description: Mixed air after the intake flap}
  supply_temperature: {unit: degC, description: Temperature of the supply air}
  evaporator_temperature: {unit: degC, description: Temperature of the coil}
  condensate: {unit: g/h, description: Water drained by the evaporator}
  blower_power: {unit: W, description: Electrical power of the blower}
  fan_power: {unit: W, description: Electrical power of the condenser fan}
  compressor_power: {unit: W, description: Electrical power of the compressor}
  ptc_power: {unit: W, description: Electrical power of the PTC heater}

metrics:
  blower_energy:
    {integral: blower_power, unit: kWh, better: lower, description: Energy of the blower}
  fan_energy:
    {integral: fan_power, unit: kWh, better: lower, description: Energy of the condenser fan}
  compressor_energy:
    {integral: compressor_power, unit: kWh, better: lower, description: Energy of the compressor}
  ptc_energy:
    {integral: ptc_power, unit: kWh, better: lower, description: Energy of the PTC heater}

plots:
  - {title: HVAC unit, signals: [supply_temperature, supply_setpoint, evaporator_temperature]}
  - {title: Electrical power, signals: [ptc_power, compressor_power, blower_power, fan_power]}
