within ElectricCar.Refrigerant;
partial model ControlVolume "Refrigerant at one pressure, in a row of equal, well-mixed cells"
  // The flow between cells runs linearly from the inlet's to the outlet's, as if all cells stored
  // mass equally fast. What they really store differs, and the enthalpy that this moves is shared
  // out by `mixing`. So mass and energy are conserved exactly, in either direction of flow and at
  // rest, with no system of equations to solve. In a steady state, `mixing` is zero.
  parameter Integer cells = 1 "Number of cells";
  parameter Integer inlet_taps = 0 "Number of further ports beside the inlet";
  parameter Integer outlet_taps = 0 "Number of further ports beside the outlet";
  parameter Units.Volume volume "Inner volume, with its pipes";
  parameter Units.Pressure start_pressure "Pressure at the start";
  parameter Units.SpecificEnergy start_enthalpy "Enthalpy at the start";
  Interfaces.RefrigerantPort inlet "At the first cell"
    annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
  Interfaces.RefrigerantPort outlet "At the last cell"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
  Interfaces.RefrigerantPort inlet_tap[inlet_taps] "At the first cell"
    annotation(Placement(transformation(extent = {{-110, -70}, {-90, -50}})));
  Interfaces.RefrigerantPort outlet_tap[outlet_taps] "At the last cell"
    annotation(Placement(transformation(extent = {{90, -70}, {110, -50}})));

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
  Units.MassFlowRate inflow = inlet.mass_flow + sum(inlet_tap.mass_flow) "Into the first cell";
  Units.MassFlowRate backflow = outlet.mass_flow + sum(outlet_tap.mass_flow) "Into the last cell";
  Units.MassFlowRate storage = (inflow + backflow)/cells "Mean over the cells";
  Units.Power inlet_tap_power[inlet_taps] "Enthalpy that enters through each";
  Units.Power outlet_tap_power[outlet_taps] "Enthalpy that enters through each";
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
  for i in 1:inlet_taps loop
    inlet_tap[i].pressure = pressure;
    inlet_tap[i].enthalpy = inlet.enthalpy;
    inlet_tap[i].density = inlet.density;
    inlet_tap_power[i] =
      carried(inlet_tap[i].mass_flow, inStream(inlet_tap[i].enthalpy), inlet.enthalpy);
  end for;
  for i in 1:outlet_taps loop
    outlet_tap[i].pressure = pressure;
    outlet_tap[i].enthalpy = outlet.enthalpy;
    outlet_tap[i].density = outlet.density;
    outlet_tap_power[i] =
      carried(outlet_tap[i].mass_flow, inStream(outlet_tap[i].enthalpy), outlet.enthalpy);
  end for;

  face_flow = {inflow - i*storage for i in 0:cells};
  face_power[1] = carried(inlet.mass_flow, inStream(inlet.enthalpy), inlet.enthalpy)
    + sum(inlet_tap_power);
  for i in 2:cells loop
    face_power[i] = carried(face_flow[i], enthalpy[i - 1], enthalpy[i]);
  end for;
  face_power[cells + 1] = carried(face_flow[cells + 1] + sum(outlet_tap.mass_flow),
    outlet.enthalpy, inStream(outlet.enthalpy)) - sum(outlet_tap_power);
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
end ControlVolume;
