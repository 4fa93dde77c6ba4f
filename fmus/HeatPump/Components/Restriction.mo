within HeatPump.Components;
partial model Restriction "An adiabatic passage that holds no refrigerant"
  Interfaces.Port inlet "Upstream in normal operation";
  Interfaces.Port outlet "Downstream in normal operation";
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
