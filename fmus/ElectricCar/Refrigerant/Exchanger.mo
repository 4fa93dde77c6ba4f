within ElectricCar.Refrigerant;
partial model Exchanger "Refrigerant behind a wall, with air on the wall's other side"
  extends ControlVolume;
  parameter Units.ThermalConductance air_conductance "Air to wall, at nominal air flow";
  parameter Units.ThermalConductance refrigerant_conductance "Wall to refrigerant, at nominal flow";
  parameter Units.MassFlowRate nominal_air_flow "Air flow at which the conductance holds";
  parameter Units.MassFlowRate nominal_flow = 0.03 "Refrigerant flow at which it holds";
  parameter Units.HeatCapacity wall_capacity "Of tubes and fins";
  parameter Units.Temperature start_temperature "Of the wall";
  Interfaces.AirInlet air_inlet "Air before"
    annotation(Placement(transformation(extent = {{50, 90}, {70, 110}})));
  Interfaces.AirOutlet air_outlet "Air after"
    annotation(Placement(transformation(extent = {{-70, 90}, {-50, 110}})));

  Units.Temperature wall_temperature[cells](each start = start_temperature, each fixed = true)
    "Wall of each cell";
  Units.Power heat_to_air = air_rate*(air_outlet.temperature - air_inlet.temperature)
    "Sensible heat that the air takes up";
  Units.MassFlowRate water_from_air =
    air_inlet.mass_flow*(air_inlet.humidity_ratio - air_outlet.humidity_ratio)
    "Vapour that condenses or freezes";
  Units.Energy energy = internal_energy + wall_capacity/cells*sum(wall_temperature)
    "Held by refrigerant and wall";
protected
  Units.Power wall_gain[cells] "Heat into each wall from the air side";
  Units.ThermalConductance air_rate = air_inlet.mass_flow*MoistAir.heat_capacity
    "Heat capacity rate of the air";
  Units.Ratio load = (inflow - backflow)/(2*nominal_flow) "Mean flow over nominal";
  Units.ThermalConductance film = refrigerant_conductance/cells
    *(load*load + Widths.small_flow^2)^0.4 "Of one cell; flow^0.8 after Dittus and Boelter";
equation
  outlet.enthalpy = enthalpy[cells];
  outlet.density = density[cells];
  air_outlet.mass_flow = air_inlet.mass_flow;
  for i in 1:cells loop
    heat[i] = film*(wall_temperature[i] - temperature[i]);
    der(wall_temperature[i]) = (wall_gain[i] - heat[i])/(wall_capacity/cells);
  end for;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 0, 0},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Line(points = {{-100, 0}, {-70, 0}, {-50, 50}, {-20, -50}, {20, 50}, {50, -50}, {70, 0},
      {100, 0}}, color = {0, 110, 60}),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Exchanger;
