within ElectricCar.Refrigerant;
model Inventory "Counts what enters a volume, and holds the volume's states to that mass"
  // A volume's states are pressure and enthalpy, so its mass is only as right as the solver. When a
  // coil full of liquid starts to boil, it yields a thousand times more, and a solver with an old
  // Jacobian freezes its pressure and loses refrigerant unnoticed. The counts are linear in the
  // flows, so together they stay at the charge. With an exact solver, nothing passes this port.
  parameter Units.Time lag = 0.03 "Time in which a difference is made up";
  input Units.Mass held "By the volume's pressure and enthalpies";
  input Units.MassFlowRate inflow "Through the volume's other ports";
  Interfaces.RefrigerantPort port "To a tap of the volume"
    annotation(Placement(transformation(extent = {{-10, 90}, {10, 110}})));
  Units.Mass mass(nominal = 1, stateSelect = StateSelect.always) "As counted";
initial equation
  mass = held;
equation
  der(mass) = inflow;
  port.mass_flow = (held - mass)/lag;
  port.enthalpy = inStream(port.enthalpy);
  port.density = inStream(port.density);
  annotation(Icon(graphics = {
    Rectangle(extent = {{-50, 0}, {50, 100}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Text(extent = {{-40, 10}, {40, 90}}, textString = "kg")}));
end Inventory;
