within HeatPump.Components;
partial model Volume "Refrigerant at one pressure, in a row of equal, well-mixed cells"
  // The flow between cells runs linearly from the inlet's to the outlet's, as if all cells stored
  // mass equally fast. What they really store differs, and the enthalpy that this moves is shared
  // out by `mixing`. So mass and energy are conserved exactly, in either direction of flow and at
  // rest, with no system of equations to solve. In a steady state, `mixing` is zero.
  parameter Integer cells = 1 "Number of cells";
  parameter Units.Volume volume "Inner volume, with its pipes";
  parameter Units.Pressure start_pressure "Pressure at the start";
  parameter Units.SpecificEnergy start_enthalpy "Enthalpy at the start";
  Interfaces.Port inlet "At the first cell";
  Interfaces.Port outlet "At the last cell";

  Units.Pressure pressure(start = start_pressure, fixed = true, stateSelect = StateSelect.always)
    "Pressure";
  Units.SpecificEnergy enthalpy[cells](each start = start_enthalpy, each fixed = true,
    each stateSelect = StateSelect.always) "Enthalpy of each cell";
  Units.Temperature temperature[cells] = fluid.temperature "Of each cell";
  Units.Density density[cells] = fluid.density "Of each cell";
  Units.Mass mass = volume/cells*sum(density) "Refrigerant held";
  Units.Energy internal_energy = volume/cells*(density*enthalpy) - volume*pressure
    "Of the refrigerant held";
protected
  CO2.Fit.Isobar line = CO2.Fit.isobar(pressure) "Properties at the pressure";
  CO2.State fluid[cells] "Properties of each cell";
  Units.Power heat[cells] "Heat into each cell";
  Units.MassFlowRate storage = (inlet.mass_flow + outlet.mass_flow)/cells "Mean over the cells";
  Units.SpecificEnergy row[cells + 2] =
    cat(1, {inStream(inlet.enthalpy)}, enthalpy, {inStream(outlet.enthalpy)})
    "The cells between their neighbours";
  Units.MassFlowRate face_flow[cells + 1] "Towards the outlet, through each face";
  Units.Power face_power[cells + 1] "Enthalpy that it carries";
  Real heating[cells](each unit = "W/kg") "Rise of enthalpy at constant pressure";
  Units.MassFlowRate surplus[cells] "What the heating would store, beyond the mean";
  Real compliance[cells](each unit = "kg/Pa") "Mass stored by a rise of pressure";
  Real swelling[cells](each unit = "kg2/J") "Mass stored by a rise of enthalpy";
  Units.SpecificEnergy mean_enthalpy = compliance*enthalpy/sum(compliance) "By compliance";
  Real mixing(unit = "W/kg") "Rise of enthalpy that closes the energy balance";
equation
  inlet.pressure = pressure;
  outlet.pressure = pressure;
  inlet.enthalpy = enthalpy[1];
  inlet.density = density[1];

  for i in 1:cells + 1 loop
    face_flow[i] = inlet.mass_flow - (i - 1)*storage;
    face_power[i] = max(face_flow[i], 0)*(if i > cells then outlet.enthalpy else row[i])
      + min(face_flow[i], 0)*row[i + 1];
  end for;
  for i in 1:cells loop
    fluid[i] = CO2.state(line, enthalpy[i]);
    heating[i] = (face_power[i] - face_power[i + 1] - storage*enthalpy[i] + heat[i])
      /(volume/cells*density[i]);
    swelling[i] = volume/cells*fluid[i].density_by_enthalpy;
    compliance[i] = volume/cells*fluid[i].density_by_pressure + swelling[i]/density[i];
    surplus[i] = swelling[i]*heating[i] - storage;
    der(enthalpy[i]) = heating[i] + der(pressure)/density[i] + mixing;
  end for;

  mixing = if cells == 1 then 0 else (mean_enthalpy*sum(surplus) - enthalpy*surplus)
    /(mass + enthalpy*swelling - mean_enthalpy*sum(swelling)) "Energy balance";
  der(pressure) = -(sum(surplus) + mixing*sum(swelling))/sum(compliance) "Mass balance";
end Volume;
