within ElectricCar.Refrigerant;
model ExpansionValve "An orifice of equal-percentage characteristic; it never chokes"
  extends Restriction;
  parameter Units.Area area "Effective flow area at 100 steps";
  parameter Real steps_per_fold(unit = "1") "Steps that multiply the area by e";
  input Real opening(unit = "1") "Position of the stepper motor, in steps; none of them shuts it";
  input Units.Ratio enabled = 1 "0 shuts it";
protected
  Units.Ratio forward = Smooth.step(drop, Widths.small_pressure_drop) "1 unless it flows back";
equation
  mass_flow = enabled*area*exp((opening - 100)/steps_per_fold)
    *sqrt(2*(forward*inStream(inlet.density) + (1 - forward)*inStream(outlet.density)))
    *Smooth.root(drop, Widths.small_pressure_drop);
  annotation(Icon(graphics = {
    Polygon(points = {{-100, 50}, {100, -50}, {100, 50}, {-100, -50}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Line(points = {{-50, -80}, {50, 80}}, color = {0, 110, 60}),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end ExpansionValve;
