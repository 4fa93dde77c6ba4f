within ElectricCar.Air;
partial model Passage "A mass that the air passes, and whose temperature it approaches"
  extends Thermal.Lump(gain = other_gain - loss
    + inlet.mass_flow*MoistAir.heat_capacity*(inlet.temperature - outlet.temperature));
  parameter Units.Ratio approach "How far the air approaches the mass";
  parameter Units.ThermalConductance conductance = 1 "To the outside (estimate)";
  input Units.Temperature ambient_temperature "Outside air";
  Interfaces.AirInlet inlet "Air before"
    annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
  Interfaces.AirOutlet outlet "Air after"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
  Units.Power loss = conductance*(temperature - ambient_temperature) "Heat to the outside";
  Units.Power other_gain "Heat into the mass other than from the dry air";
equation
  outlet.mass_flow = inlet.mass_flow;
  outlet.temperature = inlet.temperature + approach*(temperature - inlet.temperature);
end Passage;
