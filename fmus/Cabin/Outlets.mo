within Cabin;
model Outlets "Where the supplied air goes, between tri-level and face vents only"
  // All vectors are estimates, in the order of Zones. The demister ends in the front head zone.
  constant Units.Ratio triLevelShare[Zones.count] = {0.25, 0.2, 0.4, 0, 0, 0.15} "Share of the air";
  constant Units.Ratio ventShare[Zones.count] = {0.25, 0.55, 0, 0.1, 0.1, 0} "Share of the air";
  constant Units.Velocity triLevelSpeed[Zones.count] = {0.2, 0.22, 0.35, 0.12, 0.12, 0.2}
    "At ratedFlow";
  constant Units.Velocity ventSpeed[Zones.count] = {0.6, 0.8, 0.15, 0.3, 0.35, 0.1} "At ratedFlow";
  constant Units.MassFlowRate ratedFlow = 0.1 "About 300 m3/h";
  parameter Units.Ratio demisterEffectiveness = 0.4 "How far the jet cools to the glass (estimate)";

  input Units.MassFlowRate massFlow "Supplied air";
  input Units.Ratio vent "0 is tri-level, 1 is face vents only";
  input Units.TemperatureDifference aboveWindshield "Supplied air less the windshield";

  Units.MassFlowRate supply[Zones.count] = massFlow*((1 - vent)*triLevelShare + vent*ventShare)
    "Air into each zone";
  Units.Velocity speed[Zones.count] = massFlow/ratedFlow*((1 - vent)*triLevelSpeed + vent*ventSpeed)
    "Air speed at the occupants";
  Units.Power demisting = demisterEffectiveness*(1 - vent)*triLevelShare[Zones.frontHead]*massFlow
    *MoistAir.cp*aboveWindshield "Heat that the demister's jet leaves in the windshield";
end Outlets;
