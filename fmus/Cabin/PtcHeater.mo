within Cabin;
model PtcHeater "An electric heater whose resistance rises steeply near its Curie temperature"
  extends AirPassage(capacity = 1200 "Estimate", effectiveness = 0.7 "Estimate", otherGain = power);
  parameter Units.Power ratedPower = 5500 "While the stones are cool (estimate)";
  parameter Units.Temperature curie = 403.15 "Where half of that is left (estimate)";
  parameter Units.TemperatureDifference knee = 30 "Half the span in which the power fades (estimate)";
  input Units.Ratio duty "Share of the time for which it is switched on";
  Units.Power power = duty*ratedPower*Smooth.step(curie - T, knee) "Electrical power";
end PtcHeater;
