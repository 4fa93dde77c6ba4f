within HeatPump.Components;
model Blower "Delivers the volume flow asked for, after a lag; it adds no heat"
  parameter Units.Time lag "Time constant of the blower's speed control";
  input Units.VolumeFlowRate demand "At the density of the air drawn in";
  input Units.Temperature temperature "Of the air drawn in";
  Interfaces.AirOutlet outlet "To the first exchanger";
  Units.VolumeFlowRate volume_flow(nominal = 0.1) "Delivered";
initial equation
  volume_flow = max(demand, 0);
equation
  der(volume_flow) = (max(demand, 0) - volume_flow)/lag;
  outlet.mass_flow = volume_flow*Constants.air_pressure/(Constants.air_gas_constant*temperature);
  outlet.temperature = temperature;
end Blower;
