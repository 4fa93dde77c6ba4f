within Cabin;
partial model AirPassage "A mass that the supplied air passes, and whose temperature it approaches"
  extends Mass(gain = massFlow*MoistAir.cp*(inlet - outlet) + otherGain - loss);
  parameter Units.Ratio effectiveness "How far the air approaches the mass";
  parameter Units.ThermalConductance conductance = 1 "To the outside, through the bulkhead (estimate)";
  input Units.MassFlowRate massFlow "Dry air";
  input Units.Temperature inlet "Air before";
  input Units.Temperature ambient "Outside air";
  Units.Temperature outlet = inlet + effectiveness*(T - inlet) "Air after";
  Units.Power loss = conductance*(T - ambient) "Heat to the outside";
  Units.Power otherGain "Heat into the mass other than from the dry air";
end AirPassage;
