within ElectricCar.Refrigerant;
partial model Counterflow "An exchanger whose air passes the cells from the last to the first"
  extends Exchanger(cells = 3, nominal_air_flow = 0.15);
protected
  Units.Temperature air[cells + 1] "Air that leaves each cell; the last is the inlet";
  Units.Power latent_gain[cells] "Heat that condensation sets free at each wall";
  Units.Ratio approach =
    Air.effectiveness(air_conductance/cells, air_inlet.mass_flow, nominal_air_flow) "In one cell";
equation
  air[cells + 1] = air_inlet.temperature;
  air_outlet.temperature = air[1];
  for i in 1:cells loop
    air[i] = air[i + 1] + approach*(wall_temperature[i] - air[i + 1]);
    wall_gain[i] = air_rate*(air[i + 1] - air[i]) + latent_gain[i];
  end for;
end Counterflow;
