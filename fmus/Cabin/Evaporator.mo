within Cabin;
model Evaporator "A coil that cools the air, and dries it when it is below the dew point"
  extends AirPassage(
    capacity = 1500 "Estimate",
    effectiveness = 0.85 "Estimate",
    otherGain = MoistAir.latentHeat*condensate - cooling);
  input Units.Ratio humidityRatio "Of the air before the coil";
  input Units.Power cooling "Heat taken by the refrigerant";
  Units.MassFlowRate condensate = massFlow*effectiveness
    *max(humidityRatio - MoistAir.humidityRatio(T, 1), 0) "Water that drains away";
end Evaporator;
