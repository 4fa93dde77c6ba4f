within Cabin;
model Surroundings "The conditions that all surfaces share"
  parameter Units.Temperature T_start "Temperature at the start";
  input Units.Temperature ambient "Outside air, and the surroundings that radiate";
  input Units.Velocity vehicleSpeed "Speed through the air";
  input Units.HeatFlux solarIrradiance "Outside, on a horizontal plane";
  input Units.Velocity airSpeed[Zones.count] "In each zone";
  input Units.HeatFlux irradiation "Long-wave radiation inside the cabin";
  input Units.Ratio humidityRatio "Of the cabin's air";
end Surroundings;
