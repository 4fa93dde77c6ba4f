within HeatPump.Components;
partial model Exchanger "Refrigerant, a wall and dry air, which passes the cells in counterflow"
  extends Volume;
  parameter Units.ThermalConductance air_conductance "Air to wall, at nominal air flow";
  parameter Units.ThermalConductance refrigerant_conductance "Wall to refrigerant, at nominal flow";
  parameter Units.MassFlowRate nominal_air_flow "Air flow at which the conductance holds";
  parameter Units.MassFlowRate nominal_flow "Refrigerant flow at which the conductance holds";
  parameter Units.HeatCapacity wall_capacity "Of tubes and fins";
  parameter Units.Temperature start_temperature "Of the wall";
  Interfaces.AirInlet air_inlet "At the last cell";
  Interfaces.AirOutlet air_outlet "At the first cell";

  Units.Temperature wall_temperature[cells](each start = start_temperature, each fixed = true)
    "Wall of each cell";
  Units.Power heat_to_air = air_rate*(air[1] - air[cells + 1]) "Heat that the air takes up";
  Units.Energy energy = internal_energy + wall_capacity/cells*sum(wall_temperature)
    "Held by refrigerant and wall";
protected
  Units.Temperature air[cells + 1] "Air that leaves each cell; the last is the inlet";
  Units.ThermalConductance air_rate = air_inlet.mass_flow*Constants.air_heat_capacity
    "Heat capacity rate of the air";
  Units.Ratio effectiveness =
    airEffectiveness(air_conductance/cells, air_inlet.mass_flow, nominal_air_flow) "Of one cell";
  Units.Ratio load = (inlet.mass_flow - outlet.mass_flow)/(2*nominal_flow) "Mean flow over nominal";
  Units.ThermalConductance film = refrigerant_conductance/cells
    *(load*load + Constants.small_flow^2)^0.4 "Of one cell; flow^0.8 after Dittus and Boelter";
equation
  outlet.enthalpy = enthalpy[cells];
  outlet.density = density[cells];
  air[cells + 1] = air_inlet.temperature;
  air_outlet.temperature = air[1];
  air_outlet.mass_flow = air_inlet.mass_flow;
  for i in 1:cells loop
    heat[i] = film*(wall_temperature[i] - temperature[i]);
    air[i] = air[i + 1] + effectiveness*(wall_temperature[i] - air[i + 1]);
    der(wall_temperature[i]) = (air_rate*(air[i + 1] - air[i]) - heat[i])/(wall_capacity/cells);
  end for;
end Exchanger;
