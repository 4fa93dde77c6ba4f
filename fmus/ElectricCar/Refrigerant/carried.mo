within ElectricCar.Refrigerant;
function carried "The enthalpy that a flow carries across a face, from whichever side it comes"
  input Units.MassFlowRate mass_flow "From behind the face to ahead of it";
  input Units.SpecificEnergy behind "Enthalpy behind the face";
  input Units.SpecificEnergy ahead "Enthalpy ahead of it";
  output Units.Power power "In the direction of a positive flow";
algorithm
  power := max(mass_flow, 0)*behind + min(mass_flow, 0)*ahead;
  annotation(Inline = true);
end carried;
