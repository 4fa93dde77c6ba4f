within HeatPump.Components;
model Compressor "A hermetic displacement compressor with a check valve, in a heavy shell"
  parameter Units.Volume displacement "Swept in one revolution";
  parameter Units.Ratio efficiency "Isentropic power over electric power";
  parameter Units.HeatCapacity shell_capacity "Of shell, motor and oil";
  parameter Units.ThermalConductance shell_conductance "From the discharge gas to the shell";
  parameter Units.ThermalConductance loss_conductance "From the shell to ambient";
  parameter Units.Temperature start_temperature "Of the shell";
  parameter Units.Ratio clearance = 0.03 "Dead volume over displacement (assumed)";
  parameter Real slip(unit = "1/s") = 8 "Speed at which half the flow leaks back (assumed)";
  parameter Units.Pressure relief_pressure = 13e6 "Where the flow is cut to half (assumed)";
  constant Units.Ratio exponent = 1.28 "Of p*v^k along an isentrope from the dew line (CoolProp)";
  constant Units.SpecificHeatCapacity gas_heat_capacity = 1300 "Of the discharge gas (CoolProp)";
  input Real speed(unit = "1/s") "Revolutions per second";
  input Units.Temperature ambient_temperature "Around the shell";
  Interfaces.Port suction "Low side";
  Interfaces.Port discharge "High side";

  Units.MassFlowRate mass_flow "Refrigerant delivered";
  Units.Ratio volumetric_efficiency "Volume drawn in over volume swept";
  Units.Power power = mass_flow*work "Electric power";
  Units.Power heat_loss = loss_conductance*(shell_temperature - ambient_temperature) "To ambient";
  Units.Temperature shell_temperature(start = start_temperature, fixed = true) "Shell";
  Units.Temperature discharge_temperature = delivered.temperature "Gas that leaves the shell";
  Units.Energy energy = shell_capacity*shell_temperature "Held by the shell";
protected
  Real turning(unit = "1/s") = max(speed, 0) "It does not run backwards";
  Units.Ratio ratio = max(discharge.pressure/max(suction.pressure, 1e4), 1) "Pressure ratio";
  Units.Ratio compression = ratio^(1/exponent) "Ratio of densities";
  Units.SpecificEnergy work = exponent/(exponent - 1)*suction.pressure/inStream(suction.density)
    *(ratio/compression - 1)/efficiency "Electric energy per mass; all of it heats the gas";
  Units.SpecificEnergy cooling "Heat per mass that the gas gives to the shell";
  CO2.Fit.Isobar line = CO2.Fit.isobar(discharge.pressure) "Properties at the discharge pressure";
  CO2.State compressed = CO2.state(line, inStream(suction.enthalpy) + work) "Before the shell";
  CO2.State delivered = CO2.state(line, discharge.enthalpy) "After the shell";
equation
  volumetric_efficiency = turning/(turning + slip)
    *Smooth.positive(1 - clearance*(compression - 1), Constants.small_efficiency)
    *Smooth.step(relief_pressure - discharge.pressure, Constants.relief_band);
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
end Compressor;
