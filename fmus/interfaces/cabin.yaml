description: A car's passenger compartment, with six air zones

# min and max bound what a scenario may ask for.
inputs:
  ambient_temperature:
    {unit: degC, min: -50, max: 60, description: Outdoor air temperature}
  ambient_humidity:
    {unit: "%", min: 0, max: 100, default: 50, description: Outdoor relative humidity}
  vehicle_speed:
    {unit: km/h, min: 0, max: 300, default: 0, description: Speed of the vehicle}
  solar_irradiance:
    {unit: W/m2, min: 0, max: 1500, default: 0, description: Sunlight on a level plane}
  occupants:
    {unit: "1", min: 0, max: 9, default: 1, description: Number of people in the car}
  added_moisture:
    {unit: g/h, min: 0, max: 5000, default: 0, description: Vapour besides the occupants' own}
  airflow:
    unit: m3/h
    min: 0
    max: 2000
    prefer: delivered_airflow
    description: Cabin air volume flow at inlet density
  inlet_temperature:
    unit: degC
    min: -50
    max: 80
    default: {signal: ambient_temperature}
    description: Temperature of the mixed air before it is heated or cooled
  supply_temperature:
    {unit: degC, min: -50, max: 120, description: Temperature of the supply air}
  recirculation:
    {unit: "1", min: 0, max: 1, default: 0, description: Share of the air drawn from the cabin}
  vent_distribution:
    {unit: "1", min: 0, max: 1, default: 0, description: 0 is tri-level and 1 is face vents}
  condensate:
    {unit: g/h, min: 0, max: 20000, default: 0, description: Water drained by an evaporator}
  door_opening:
    {unit: "1", min: 0, max: 1, default: 0, description: 0 is shut and 1 is one door wide open}

outputs:
  cabin_temperature: {unit: degC, description: Mean temperature of the cabin air}
  cabin_dew_point: {unit: degC, description: Dew point of the cabin air}
  cabin_humidity: {unit: "%", description: Relative humidity of the cabin air}
  front_head_temperature: {unit: degC, description: Air at the front head}
  front_torso_temperature: {unit: degC, description: Air at the front torso}
  front_feet_temperature: {unit: degC, description: Air at the front feet}
  rear_head_temperature: {unit: degC, description: Air at the rear head}
  rear_torso_temperature: {unit: degC, description: Air at the rear torso}
  rear_feet_temperature: {unit: degC, description: Air at the rear feet}
  front_head_radiant_temperature:
    {unit: degC, description: Mean radiant at the front head}
  front_torso_radiant_temperature:
    {unit: degC, description: Mean radiant at the front torso}
  front_feet_radiant_temperature:
    {unit: degC, description: Mean radiant at the front feet}
  rear_head_radiant_temperature:
    {unit: degC, description: Mean radiant at the rear head}
  rear_torso_radiant_temperature:
    {unit: degC, description: Mean radiant at the rear torso}
  rear_feet_radiant_temperature:
    {unit: degC, description: Mean radiant at the rear feet}
  front_head_air_speed: {unit: m/s, description: Air speed at the front head}
  front_torso_air_speed: {unit: m/s, description: Air speed at the front torso}
  front_feet_air_speed: {unit: m/s, description: Air speed at the front feet}
  rear_head_air_speed: {unit: m/s, description: Air speed at the rear head}
  rear_torso_air_speed: {unit: m/s, description: Air speed at the rear torso}
  rear_feet_air_speed: {unit: m/s, description: Air speed at the rear feet}
  windshield_temperature: {unit: degC, description: Inside of the windshield}
  window_temperature: {unit: degC, description: Side and rear glass}
  roof_temperature: {unit: degC, description: Headliner}
  door_temperature: {unit: degC, description: Door trim}
  floor_temperature: {unit: degC, description: Carpet}
  dashboard_temperature: {unit: degC, description: Surface of the dashboard}
  seat_temperature: {unit: degC, description: Surface of the seats}

setpoints:
  cabin_setpoint:
    {unit: degC, min: 0, max: 40, default: 22, description: Target for the cabin air}
  clothing:
    {unit: clo, min: 0, max: 4, default: 1, description: Insulation of the occupants' clothes}
  activity:
    {unit: met, min: 0.7, max: 4, default: 1.2, description: The occupants' metabolic rate}

# Recirculated air is drawn from the front footwell, or from the cabin as a whole if it has no zones.
signals:
  inlet_temperature:
    - formula: ambient_temperature + recirculation * (front_feet_temperature - ambient_temperature)
      unit: degC
    - formula: ambient_temperature + recirculation * (cabin_temperature - ambient_temperature)
      unit: degC

derived:
  pmv:
    use: "cosim.metrics.comfort:pmv"
    unit: "1"
    needs: [
      front_head_temperature, front_head_radiant_temperature, front_head_air_speed,
      front_torso_temperature, front_torso_radiant_temperature, front_torso_air_speed,
      front_feet_temperature, front_feet_radiant_temperature, front_feet_air_speed,
      cabin_dew_point, activity, clothing]
  rear_pmv:
    use: "cosim.metrics.comfort:rear_pmv"
    unit: "1"
    needs: [
      rear_head_temperature, rear_head_radiant_temperature, rear_head_air_speed,
      rear_torso_temperature, rear_torso_radiant_temperature, rear_torso_air_speed,
      rear_feet_temperature, rear_feet_radiant_temperature, rear_feet_air_speed,
      cabin_dew_point, activity, clothing]
  ppd: {use: "cosim.metrics.comfort:ppd", unit: "%", needs: [pmv]}
  front_head_equivalent_temperature:
    use: "cosim.metrics.comfort:front_head"
    unit: degC
    needs: [front_head_temperature, front_head_radiant_temperature, front_head_air_speed, clothing]
  front_torso_equivalent_temperature:
    use: "cosim.metrics.comfort:front_torso"
    unit: degC
    needs: [front_torso_temperature, front_torso_radiant_temperature, front_torso_air_speed, clothing]
  front_feet_equivalent_temperature:
    use: "cosim.metrics.comfort:front_feet"
    unit: degC
    needs: [front_feet_temperature, front_feet_radiant_temperature, front_feet_air_speed, clothing]
  rear_head_equivalent_temperature:
    use: "cosim.metrics.comfort:rear_head"
    unit: degC
    needs: [rear_head_temperature, rear_head_radiant_temperature, rear_head_air_speed, clothing]
  rear_torso_equivalent_temperature:
    use: "cosim.metrics.comfort:rear_torso"
    unit: degC
    needs: [rear_torso_temperature, rear_torso_radiant_temperature, rear_torso_air_speed, clothing]
  rear_feet_equivalent_temperature:
    use: "cosim.metrics.comfort:rear_feet"
    unit: degC
    needs: [rear_feet_temperature, rear_feet_radiant_temperature, rear_feet_air_speed, clothing]
  windshield_margin:
    use: "cosim.metrics.comfort:windshield_margin"
    unit: delta_K
    needs: [windshield_temperature, cabin_dew_point]

headline: [time_to_comfort, time_fogged, electrical_energy]

metrics:
  time_to_comfort:
    use: "cosim.metrics.comfort:time_to_comfort"
    needs: [pmv]
    unit: s
    better: lower
    description: Until PMV in the front seats is within ±0.5 and stays there for two minutes
  mean_pmv:
    use: "cosim.metrics.comfort:mean_pmv"
    needs: [pmv, occupants]
    unit: "1"
    description: Mean PMV in the front seats, while the car is occupied
  mean_ppd:
    use: "cosim.metrics.comfort:mean_ppd"
    needs: [ppd, occupants]
    unit: "%"
    better: lower
    description: Mean PPD in the front seats, while the car is occupied
  mean_front_head_equivalent:
    use: "cosim.metrics.comfort:mean_front_head"
    needs: [front_head_equivalent_temperature, occupants]
    unit: degC
    description: Mean equivalent temperature, while the car is occupied
  mean_front_torso_equivalent:
    use: "cosim.metrics.comfort:mean_front_torso"
    needs: [front_torso_equivalent_temperature, occupants]
    unit: degC
    description: Mean equivalent temperature, while the car is occupied
  mean_front_feet_equivalent:
    use: "cosim.metrics.comfort:mean_front_feet"
    needs: [front_feet_equivalent_temperature, occupants]
    unit: degC
    description: Mean equivalent temperature, while the car is occupied
  mean_rear_head_equivalent:
    use: "cosim.metrics.comfort:mean_rear_head"
    needs: [rear_head_equivalent_temperature, occupants]
    unit: degC
    description: Mean equivalent temperature, while the car is occupied
  mean_rear_torso_equivalent:
    use: "cosim.metrics.comfort:mean_rear_torso"
    needs: [rear_torso_equivalent_temperature, occupants]
    unit: degC
    description: Mean equivalent temperature, while the car is occupied
  mean_rear_feet_equivalent:
    use: "cosim.metrics.comfort:mean_rear_feet"
    needs: [rear_feet_equivalent_temperature, occupants]
    unit: degC
    description: Mean equivalent temperature, while the car is occupied
  least_windshield_margin:
    min: windshield_margin
    better: higher
    description: How far the windshield is above the dew point at worst
  time_fogged:
    time_beyond: {windshield_margin: {min: 0}}
    description: Time with the windshield below the dew point
  electrical_energy:
    total_integral: [blower_power, fan_power, compressor_power, ptc_power]
    unit: kWh
    better: lower
    description: Of those of blower, fan, compressor and PTC that the plants have

plots:
  - title: Cabin air
    signals: [cabin_temperature, front_head_temperature, front_feet_temperature, cabin_setpoint]
  - title: Predicted mean vote
    signals: [pmv, rear_pmv]
    limits: [-0.5, 0.5]
    settling: time_to_comfort
  - title: Equivalent temperatures in front
    signals:
      - front_head_equivalent_temperature
      - front_torso_equivalent_temperature
      - front_feet_equivalent_temperature
  - {title: Windshield and dew point, signals: [windshield_temperature, cabin_dew_point]}
  - {title: Margin against fog, signals: windshield_margin, limits: [0 K]}
