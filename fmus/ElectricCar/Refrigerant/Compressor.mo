within ElectricCar.Refrigerant;
model Compressor "A hermetic displacement compressor with a check valve, in a heavy shell"
  parameter Units.Volume displacement "Swept in one revolution";
  parameter Units.Ratio efficiency "Isentropic power over electric power, while it is tight";
  parameter Units.HeatCapacity shell_capacity "Of shell, motor and oil";
  parameter Units.ThermalConductance shell_conductance "From the discharge gas to the shell";
  parameter Units.ThermalConductance loss_conductance "From the shell to ambient";
  parameter Units.Temperature start_temperature "Of the shell";
  parameter Units.Ratio clearance = 0.03 "Dead volume over displacement (assumed)";
  parameter Units.Frequency slip = 8 "Speed at which half the flow leaks back (assumed)";
  parameter Units.Pressure relief_pressure = 13e6 "Where the flow is cut to half (assumed)";
  constant Units.Ratio exponent = 1.28 "Of p*v^k along an isentrope from the dew line (CoolProp)";
  constant Units.SpecificHeatCapacity gas_heat_capacity = 1300 "Of the discharge gas (CoolProp)";
  input Units.Frequency speed "Revolutions per second";
  input Units.Temperature ambient_temperature "Around the shell";
  input Units.Ratio tightness = 1 "Share of the compressed gas that does not blow by";
  Interfaces.RefrigerantPort suction "Low side"
    annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
  Interfaces.RefrigerantPort discharge "High side"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));

  Units.MassFlowRate mass_flow "Refrigerant delivered";
  Units.Ratio volumetric_efficiency "Volume drawn in over volume swept";
  Units.Power power = mass_flow*work "Electric power";
  Units.Power heat_loss = loss_conductance*(shell_temperature - ambient_temperature) "To ambient";
  Units.Temperature shell_temperature(start = start_temperature, fixed = true) "Shell";
  Units.Temperature discharge_temperature = delivered.temperature "Gas that leaves the shell";
  Units.Energy energy = shell_capacity*shell_temperature "Held by the shell";
protected
  Units.Frequency turning = max(speed, 0) "It does not run backwards";
  Units.Ratio ratio = max(discharge.pressure/max(suction.pressure, 1e4), 1) "Pressure ratio";
  Units.Ratio compression = ratio^(1/exponent) "Ratio of densities";
  Units.SpecificEnergy work = exponent/(exponent - 1)*suction.pressure/inStream(suction.density)
    *(ratio/compression - 1)/(efficiency*tightness) "Electric energy per mass; it heats the gas";
  Units.SpecificEnergy cooling "Heat per mass that the gas gives to the shell";
  CO2.Fit.Isobar line = CO2.Fit.isobar(discharge.pressure) "Properties at the discharge pressure";
  CO2.State compressed = CO2.state(line, inStream(suction.enthalpy) + work) "Before the shell";
  CO2.State delivered = CO2.state(line, discharge.enthalpy) "After the shell";
equation
  volumetric_efficiency = tightness*turning/(turning + slip)
    *Smooth.positive(1 - clearance*(compression - 1), Widths.small_efficiency)
    *Smooth.step(relief_pressure - discharge.pressure, Widths.relief_band);
  mass_flow = volumetric_efficiency*displacement*turning*inStream(suction.density);
  cooling = (compressed.temperature - shell_temperature)
    /(1/gas_heat_capacity + mass_flow/shell_conductance);
  der(shell_temperature) = (mass_flow*cooling - heat_loss)/shell_capacity;

  suction.mass_flow = mass_flow;
  discharge.mass_flow = -mass_flow;
  discharge.enthalpy = inStream(suction.enthalpy) + work - cooling;
  // Only volumes' densities are used, and nothing flows back.
  discharge.density = 0;
  suction.density = 0;
  suction.enthalpy = 0;
  annotation(Icon(graphics = {
    Ellipse(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Line(points = {{-60, 80}, {95, 30}}, color = {0, 110, 60}),
    Line(points = {{-60, -80}, {95, -30}}, color = {0, 110, 60}),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Compressor;
