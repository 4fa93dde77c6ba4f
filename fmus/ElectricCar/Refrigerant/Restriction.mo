within ElectricCar.Refrigerant;
partial model Restriction "An adiabatic passage that holds no refrigerant"
  Interfaces.RefrigerantPort inlet "Upstream in normal operation"
    annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
  Interfaces.RefrigerantPort outlet "Downstream in normal operation"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
  Units.MassFlowRate mass_flow "From inlet to outlet";
protected
  Units.Pressure drop = inlet.pressure - outlet.pressure "Pressure drop";
equation
  inlet.mass_flow = mass_flow;
  outlet.mass_flow = -mass_flow;
  outlet.enthalpy = inStream(inlet.enthalpy);
  inlet.enthalpy = inStream(outlet.enthalpy);
  outlet.density = inStream(inlet.density);
  inlet.density = inStream(outlet.density);
end Restriction;
