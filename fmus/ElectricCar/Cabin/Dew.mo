within ElectricCar.Cabin;
model Dew "Liquid water that grows while the air is above saturation, and dries again below it"
  input Units.Temperature temperature "Of the water";
  input Units.Ratio humidity_ratio "Of the air";
  input Units.MassFlowRate transfer "Condensation per excess of the humidity ratio";
  Units.Mass mass(start = 0, fixed = true, nominal = 0.01) "Liquid water";
  Units.MassFlowRate condensation "Negative while it dries";
  Units.Power heat = MoistAir.latent_heat*condensation "Heat set free";
protected
  Units.Ratio excess = humidity_ratio - MoistAir.humidityRatio(temperature, 1) "Above saturation";
equation
  condensation = transfer*(max(excess, 0) + min(excess, 0)*mass/(abs(mass) + Corners.film));
  der(mass) = condensation;
  annotation(Icon(graphics = {
    Polygon(points = {{0, 100}, {60, -40}, {30, -100}, {-30, -100}, {-60, -40}},
      lineColor = {0, 130, 200}, fillColor = {200, 230, 250}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Dew;
