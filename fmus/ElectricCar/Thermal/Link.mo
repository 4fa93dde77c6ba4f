within ElectricCar.Thermal;
model Link "Conduction between two solids, or equal flows of air both ways between two zones"
  input Units.ThermalConductance conductance "Heat flow per kelvin";
  Interfaces.HeatPort port_a "One side"
    annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
  Interfaces.HeatPort port_b "The other side"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
equation
  port_a.heat_flow = conductance*(port_a.temperature - port_b.temperature);
  port_a.heat_flow + port_b.heat_flow = 0;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -30}, {100, 30}}, lineColor = {190, 0, 0},
      fillColor = {215, 215, 215}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Link;
