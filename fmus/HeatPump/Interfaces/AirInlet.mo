within HeatPump.Interfaces;
connector AirInlet "Dry air that enters; it never flows back"
  input Units.MassFlowRate mass_flow "Mass flow";
  input Units.Temperature temperature "Temperature";
end AirInlet;
