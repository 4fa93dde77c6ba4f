within HeatPump.Interfaces;
connector Port "Refrigerant. A volume sets the pressure, and what lies between volumes the flow"
  Units.Pressure pressure "Absolute pressure";
  flow Units.MassFlowRate mass_flow "Positive into the component";
  stream Units.SpecificEnergy enthalpy "Of refrigerant that leaves the component";
  stream Units.Density density "Of refrigerant that leaves a volume";
end Port;
