within ElectricCar.Interfaces;
connector SupplierPorts "Ports as a supplier's export has them: terse names, and no declared units"
  input Real Tamb(start = -10) "ambient air temperature [degC]";
  input Real Tin(start = -10) "HVAC inlet air temperature [degC]";
  input Real vair(start = 3) "evaporator face velocity [m/s]";
  input Real qv(start = 85) "cabin airflow [L/s]";
  input Real N(start = 2000) "compressor speed [rev/min]";
  input Real x1(start = 0.1875) "EEV1 opening, as a fraction of 480 steps [null]";
  input Real x2(start = 0.1375) "EEV2 opening, as a fraction of 480 steps [null]";
  output Real Tsup "supply air temperature [degC]";
  output Real p2 "compressor discharge pressure [barA]";
  output Real pint "intermediate pressure [barA]";
  output Real T2 "compressor discharge temperature [degC]";
  output Real Pel "compressor electric power [kW]";
  output Real Qheat "heating capacity [kW]";
  output Real qvact "delivered cabin airflow [L/s]";
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 0, 0},
      fillColor = {215, 215, 215}, fillPattern = FillPattern.Solid)}));
end SupplierPorts;
