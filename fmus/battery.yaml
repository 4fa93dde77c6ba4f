description: A city car's 19 kWh battery, with the coolant loops of pack, drive unit and chiller
fmu: battery.fmu
interface: battery

inputs:
  battery_power: battery_power
  ambient_temperature: ambient_temperature
  drive_heat: drive_heat
  chiller_heat: chiller_heat
  battery_cooling: battery_cooling
  heat_recovery: heat_recovery
  battery_warming: battery_warming

outputs:
  battery_temperature: battery_temperature
  state_of_charge: state_of_charge
  stored_energy: stored_energy
  usable_energy: usable_energy
  charge_limit: charge_limit
  discharge_limit: discharge_limit
  drive_coolant_temperature: drive_coolant_temperature
  coolant_temperature: coolant_temperature
  chiller_flow: chiller_flow

parameters:
  start_temperature: {signal: ambient_temperature, unit: K}
  drive_start_temperature: {signal: ambient_temperature, unit: K}

valid:
  ambient_temperature: {min: -30 degC, max: 45 degC}
  battery_temperature: {min: -30 degC, max: 55 degC}
  coolant_temperature: {min: -35 degC}
  overloaded:
    never: battery_power > discharge_limit
    description: the battery could not give this power, and the model goes on as if it could
  overcharged:
    never: -battery_power > charge_limit + 1 kW
    description: the battery could not take this power, and the model goes on as if it could
