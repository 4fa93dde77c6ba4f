within HeatPump.Interfaces;
connector AirOutlet "Dry air that leaves; it never flows back"
  output Units.MassFlowRate mass_flow "Mass flow";
  output Units.Temperature temperature "Temperature";
end AirOutlet;
