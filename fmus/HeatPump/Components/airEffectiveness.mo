within HeatPump.Components;
function airEffectiveness "How far air approaches a wall's temperature; laminar, so with sqrt(flow)"
  input Units.ThermalConductance conductance "At nominal flow";
  input Units.MassFlowRate mass_flow "Air flow";
  input Units.MassFlowRate nominal_flow "Air flow at which the conductance holds";
  output Units.Ratio effectiveness "From 0 to 1";
algorithm
  effectiveness := 1 - exp(-conductance/(Constants.air_heat_capacity
    *sqrt(nominal_flow*max(mass_flow, Constants.small_flow*nominal_flow))));
end airEffectiveness;
