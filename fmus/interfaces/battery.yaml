description: A car's battery, with the coolant loops of pack, drive unit and chiller

# min and max bound what a scenario may ask for.
inputs:
  battery_power:
    {unit: W, description: Power that all consumers draw at the terminals; negative while charging}
  ambient_temperature:
    {unit: degC, min: -50, max: 60, description: Outdoor air temperature}
  drive_heat: {unit: W, default: 0, description: Heat from the drive unit into its coolant}
  chiller_heat: {unit: W, default: 0, description: Heat that the chiller takes from the coolant}
  battery_cooling:
    {unit: "1", min: 0, max: 1, default: 0, description: 1 joins the pack's loop to the chiller}
  heat_recovery:
    {unit: "1", min: 0, max: 1, default: 0, description: 1 joins the drive's loop to the chiller}
  battery_warming:
    {unit: "1", min: 0, max: 1, default: 0, description: 1 joins the drive's loop to the pack's}

outputs:
  battery_temperature: {unit: degC, description: Temperature of the cells}
  state_of_charge: {unit: "%", description: Share of the usable charge that is left}
  stored_energy: {unit: kWh, description: Chemical energy above empty}
  usable_energy: {unit: kWh, description: Chemical energy between empty and full}
  charge_limit: {unit: W, description: Most power that the battery may take}
  discharge_limit: {unit: W, description: Most power that the battery may give}
  drive_coolant_temperature: {unit: degC, description: Coolant before the drive unit}
  coolant_temperature: {unit: degC, description: Coolant before the chiller}
  chiller_flow: {unit: L/min, description: Coolant flow through the chiller}

# Each consumer that no plant of the run has draws nothing.
setpoints:
  auxiliary_power:
    {unit: W, min: 0, default: 450, description: "Electronics, lights and coolant pumps"}
  drive_power: {unit: W, default: 0, description: Electrical power of the drive}
  compressor_power: {unit: W, default: 0, description: Electrical power of the compressor}
  ptc_power: {unit: W, default: 0, description: Electrical power of the PTC heater}
  blower_power: {unit: W, default: 0, description: Electrical power of the blower}
  fan_power: {unit: W, default: 0, description: Electrical power of the outdoor fan}

signals:
  battery_power:
    formula: drive_power + compressor_power + ptc_power + blower_power + fan_power + auxiliary_power
    unit: W

# A model may go on with an empty battery, and a car cannot.
requirements:
  within_capacity: {always: state_of_charge > -1 % and state_of_charge < 101 %}

headline: [consumption, range]

metrics:
  distance: {integral: vehicle_speed, unit: km, description: Distance driven}
  stored_energy_change:
    {change: stored_energy, unit: kWh, better: higher, description: Negative while it discharges}
  battery_size: {final: usable_energy, unit: kWh, description: Usable energy of the full battery}
  consumption:
    formula: -stored_energy_change / distance
    unit: Wh/km
    better: lower
    description: Energy out of the cells, with their own losses, over the distance
  range:
    formula: battery_size / max(consumption, 0 Wh/km)
    unit: km
    better: higher
    description: How far a full battery lasts at this consumption; undefined if it gains charge
  peak_battery_temperature:
    {max: battery_temperature, description: Highest temperature of the cells}

plots:
  - {title: State of charge, signals: state_of_charge}
  - {title: Battery power, signals: [battery_power, charge_limit]}
  - title: Battery and coolant
    signals: [battery_temperature, drive_coolant_temperature, coolant_temperature]
