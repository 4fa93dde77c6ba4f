within ElectricCar.Refrigerant;
model Pipe "The friction of an exchanger and its line, linearised about the nominal flow"
  extends Restriction;
  parameter Units.FlowResistance resistance "Pressure drop per mass flow";
equation
  mass_flow = drop/resistance;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -25}, {100, 25}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Pipe;
