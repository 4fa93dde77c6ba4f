within Cabin;
model RefrigerantLoop "Compressor, condenser and fan, as a steady share of Carnot's efficiency"
  // All parameters are estimates.
  parameter Units.Power ratedCooling = 4500 "At full load";
  parameter Units.Ratio carnotShare = 0.5 "COP over Carnot's";
  parameter Units.TemperatureDifference superheat = 5 "Coil above the evaporating refrigerant";
  parameter Units.TemperatureDifference approach = 20 "Condenser above ambient: full load, full air";
  parameter Units.TemperatureDifference leastLift = 20 "The expansion valve needs some pressure";
  parameter Units.Power ratedFanPower = 250 "At full speed";
  parameter Units.Velocity ramSpeed = 35 "Vehicle speed from which the fan is off";
  input Units.Ratio load "Share of the rated cooling";
  input Units.Temperature coil "Evaporator";
  input Units.Temperature ambient "Outside air";
  input Units.Velocity vehicleSpeed "Speed through the air";
  Units.Power cooling = load*ratedCooling "Heat taken from the evaporator";
  Units.Power compressorPower = cooling*lift/(carnotShare*(coil - superheat)) "Electrical power";
  Units.Power fanPower = ratedFanPower*fanSpeed^3 "Electrical power";
protected
  Units.Ratio ramAir = min(vehicleSpeed/ramSpeed, 1) "Share of full air that driving gives";
  Units.Ratio fanSpeed = min(2*load, 1)*(1 - ramAir) "The fan makes up the rest, from half load on";
  Units.TemperatureDifference lift = max(
    ambient + approach*load/max(ramAir + fanSpeed, 0.01) - (coil - superheat), leastLift)
    "Condensing less evaporating temperature";
end RefrigerantLoop;
