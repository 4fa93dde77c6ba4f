within ElectricCar.Cabin;
model RefrigerantLoop "Compressor, condenser and fan, as a steady share of Carnot's efficiency"
  // All parameters are estimates.
  parameter Units.Power rated_cooling = 4500 "At full load";
  parameter Units.Ratio carnot_share = 0.5 "COP over Carnot's";
  parameter Units.TemperatureDifference superheat = 5 "Coil above the evaporating refrigerant";
  parameter Units.TemperatureDifference approach = 20
    "Condenser above ambient: full load, full air";
  parameter Units.TemperatureDifference least_lift = 20 "The expansion valve needs some pressure";
  parameter Units.Power rated_fan_power = 250 "At full speed";
  parameter Units.Velocity ram_speed = 35 "Vehicle speed from which the fan is off";
  input Units.Ratio load "Share of the rated cooling";
  Interfaces.HeatPort coil "At the evaporator"
    annotation(Placement(transformation(extent = {{-10, 90}, {10, 110}})));
  input Units.Temperature ambient "Outside air";
  input Units.Velocity vehicle_speed "Speed through the air";
  Units.Power cooling = load*rated_cooling "Heat taken from the evaporator";
  Units.Power compressor_power = cooling*lift/(carnot_share*(coil.temperature - superheat))
    "Electrical power";
  Units.Power fan_power = rated_fan_power*fan_speed^3 "Electrical power";
protected
  Units.Ratio ram_air = min(vehicle_speed/ram_speed, 1) "Share of full air that driving gives";
  Units.Ratio fan_speed = min(2*load, 1)*(1 - ram_air)
    "The fan makes up the rest, from half load on";
  Units.TemperatureDifference lift = max(ambient + approach*load/max(ram_air + fan_speed, 0.01)
    - (coil.temperature - superheat), least_lift) "Condensing less evaporating temperature";
equation
  coil.heat_flow = cooling;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Text(extent = {{-80, -40}, {80, 40}}, textString = "COP"),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end RefrigerantLoop;
