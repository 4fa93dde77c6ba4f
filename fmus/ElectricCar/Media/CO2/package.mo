within ElectricCar.Media;
package CO2 "Properties of carbon dioxide, explicit in pressure and enthalpy (IIR reference state)"
  record State "What the balances need to know of one state"
    Units.Temperature temperature "Temperature";
    Units.Density density "Density";
    Real density_by_pressure(unit = "s2/m2") "Derivative at constant enthalpy";
    Real density_by_enthalpy(unit = "kg.s2/m5") "Derivative at constant pressure";
  end State;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {150, 150, 150},
      fillColor = {245, 245, 245}, fillPattern = FillPattern.Solid)}));
end CO2;
