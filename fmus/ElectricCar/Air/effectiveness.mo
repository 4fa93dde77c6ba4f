within ElectricCar.Air;
function effectiveness "How far air approaches a wall's temperature; laminar, so with sqrt(flow)"
  input Units.ThermalConductance conductance "At nominal flow";
  input Units.MassFlowRate mass_flow "Air flow";
  input Units.MassFlowRate nominal_flow "Air flow at which the conductance holds";
  output Units.Ratio share "From 0 to 1";
algorithm
  share := 1 - exp(-conductance/(MoistAir.heat_capacity
    *sqrt(nominal_flow*max(mass_flow, Widths.small_flow*nominal_flow))));
end effectiveness;
