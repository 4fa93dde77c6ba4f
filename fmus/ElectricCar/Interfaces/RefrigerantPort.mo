within ElectricCar.Interfaces;
connector RefrigerantPort "A volume sets the pressure, and what lies between volumes the flow"
  Units.Pressure pressure "Absolute pressure";
  flow Units.MassFlowRate mass_flow "Positive into the component";
  stream Units.SpecificEnergy enthalpy "Of refrigerant that leaves the component";
  stream Units.Density density "Of refrigerant that leaves a volume";
  annotation(Icon(graphics = {
    Ellipse(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 110, 60},
      fillColor = {0, 110, 60}, fillPattern = FillPattern.Solid)}));
end RefrigerantPort;
