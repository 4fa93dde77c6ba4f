within ElectricCar.Refrigerant;
model ShutoffValve "A valve that switches a line, with the friction of that line and its exchanger"
  extends Restriction;
  parameter Units.FlowResistance resistance "Pressure drop per mass flow, when it is open";
  input Units.Ratio opening "0 is shut and 1 is open";
equation
  mass_flow = opening*opening*drop/resistance;
  annotation(Icon(graphics = {
    Polygon(points = {{-100, 50}, {100, -50}, {100, 50}, {-100, -50}}, lineColor = {0, 110, 60},
      fillColor = {0, 110, 60}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end ShutoffValve;
