within ElectricCar.Refrigerant;
model Accumulator "An adiabatic vessel that holds the spare liquid and gives off vapour"
  extends ControlVolume(final cells = 1);
  parameter Units.Ratio quality = 0.98 "Of the outflow: liquid returns with the oil (assumed)";
  input Units.Ratio spill = 0 "0 while it separates liquid, and 1 if it gives off what it holds";
protected
  Units.SpecificEnergy wet_vapour =
    line.bubble_enthalpy + quality*(line.dew_enthalpy - line.bubble_enthalpy)
    "Outflow while there is liquid";
  Units.SpecificEnergy vapour =
    wet_vapour + CO2.excess(enthalpy[1] - wet_vapour, CO2.Fit.dew_rounding)
    "Once it has run dry, the vessel gives off what it holds";
  CO2.State outflow = CO2.state(line, outlet.enthalpy) "Properties of the outflow";
equation
  heat = {0};
  outlet.enthalpy = vapour + spill*(enthalpy[1] - vapour);
  outlet.density = outflow.density;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Rectangle(extent = {{-100, -100}, {100, -30}}, lineColor = {0, 110, 60},
      fillColor = {170, 215, 190}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Accumulator;
