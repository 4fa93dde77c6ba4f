within ElectricCar.Air;
model PtcHeater "An electric heater whose resistance rises steeply near its Curie temperature"
  extends Passage(capacity = 1200 "Estimate", approach = 0.7 "Estimate", other_gain = power);
  parameter Units.Power rated_power = 5500 "While the stones are cool (estimate)";
  parameter Units.Temperature curie = 403.15 "Where half of that is left (estimate)";
  parameter Units.TemperatureDifference knee = 30 "Half the span in which it fades (estimate)";
  input Units.Ratio duty "Share of the time for which it is switched on";
  Units.Power power = duty*rated_power*Smooth.step(curie - temperature, knee) "Electric power";
equation
  outlet.humidity_ratio = inlet.humidity_ratio;
  annotation(Icon(graphics = {
    Line(points = {{-100, 0}, {-70, 0}, {-50, 50}, {-20, -50}, {20, 50}, {50, -50}, {70, 0},
      {100, 0}}, color = {190, 0, 0})}));
end PtcHeater;
