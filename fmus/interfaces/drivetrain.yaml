description: A car that follows a speed, with its road load, drive unit and brakes

# min and max bound what a scenario may ask for.
inputs:
  vehicle_speed:
    {unit: km/h, min: 0, max: 300, description: Speed that the driver follows}
  announced_acceleration:
    unit: m/s2
    min: -15
    max: 15
    default: 0
    rate_of: vehicle_speed
    description: Change of that speed over the coming second, or 0 where that is not known
  slope:
    {unit: "%", min: -50, max: 50, default: 0, description: Rise of the road over its run}
  ambient_temperature:
    {unit: degC, min: -50, max: 60, description: Outdoor air temperature}
  charge_limit:
    {unit: W, min: 0, default: 50000, description: Most power that the battery may take}
  drive_coolant_temperature:
    unit: degC
    min: -50
    max: 110
    default: {signal: ambient_temperature}
    description: Temperature of the coolant before the drive unit

outputs:
  drive_power: {unit: W, description: Electrical power of the drive; negative in recuperation}
  drive_heat: {unit: W, description: Heat from the drive unit into its coolant}
  drive_temperature: {unit: degC, description: Temperature of the drive unit}

plots:
  - {title: Speed, signals: vehicle_speed}
  - {title: Power of the drive, signals: drive_power}
