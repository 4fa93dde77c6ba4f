within HeatPump;
package CO2 "Properties of carbon dioxide, explicit in pressure and enthalpy (IIR reference state)"
  record State "What the balances need to know of one state"
    Units.Temperature temperature "Temperature";
    Units.Density density "Density";
    Real density_by_pressure(unit = "s2/m2") "Derivative at constant enthalpy";
    Real density_by_enthalpy(unit = "kg.s2/m5") "Derivative at constant pressure";
  end State;
end CO2;
