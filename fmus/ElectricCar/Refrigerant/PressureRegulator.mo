within ElectricCar.Refrigerant;
model PressureRegulator "The PI loop in an expansion valve that holds the pressure before it"
  parameter Real gain(unit = "1/Pa") = 4e-7 "Opening per excess of pressure (assumed)";
  parameter Units.Time reset_time = 20 "Of the integral part (assumed)";
  parameter Units.Ratio bleed = 0.02 "Opening that evens out the pressures at rest (assumed)";
  parameter Units.Time opening_per_speed = 1.3e-3
    "More of the least opening, so that a setpoint out of reach starves no evaporator (assumed)";
  input Units.Pressure setpoint "Pressure to hold";
  input Units.Pressure pressure "As measured";
  input Units.Frequency speed "Of the compressor";
  Units.Ratio opening = least + Smooth.ramp(wanted - least, Widths.opening)
    - Smooth.ramp(wanted - 1, Widths.opening) "Share of the valve's area";
  Units.Ratio integral(start = 0.2, fixed = true) "It follows the opening, and so cannot wind up";
protected
  Units.Ratio least = bleed + opening_per_speed*speed "Least opening";
  Units.Ratio wanted = integral + Widths.opening/2 + gain*(pressure - setpoint)
    "Before the stops, whose rounding takes half its width off";
equation
  der(integral) = (opening - integral)/reset_time;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 0, 0},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Text(extent = {{-80, -40}, {80, 40}}, textString = "PI"),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end PressureRegulator;
