within ElectricCar.Refrigerant;
model MeteringValve "An orifice of linear characteristic, behind a check valve"
  extends Restriction;
  parameter Units.Area area "Effective flow area when it is fully open";
  input Units.Ratio opening "Share of that area";
equation
  mass_flow = opening*area*sqrt(2*inStream(inlet.density))
    *Smooth.root(Smooth.ramp(drop, Widths.small_pressure_drop), Widths.small_pressure_drop);
  annotation(Icon(graphics = {
    Polygon(points = {{-100, 50}, {100, -50}, {100, 50}, {-100, -50}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Line(points = {{-50, -80}, {50, 80}}, color = {0, 110, 60}),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end MeteringValve;
