within Cabin;
model Dew "Liquid water that grows while the air is above saturation, and dries again below it"
  input Units.Temperature T "Of the water";
  input Units.Ratio humidityRatio "Of the air";
  input Units.MassFlowRate transfer "Condensation per excess of the humidity ratio";
  Units.Mass mass(start = 0, fixed = true, nominal = 0.01) "Liquid water";
  Units.MassFlowRate condensation "Negative while it dries";
  Units.Power heat = MoistAir.latentHeat*condensation "Heat set free";
protected
  Units.Ratio excess = humidityRatio - MoistAir.humidityRatio(T, 1) "Above saturation";
equation
  condensation = transfer*(max(excess, 0) + min(excess, 0)*mass/(abs(mass) + Widths.film));
  der(mass) = condensation;
end Dew;
