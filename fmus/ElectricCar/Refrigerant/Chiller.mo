within ElectricCar.Refrigerant;
model Chiller "A plate exchanger in which refrigerant boils off a coolant; it holds neither"
  parameter Integer inlets = 1 "Number of valves that feed it; none may let gas flow back";
  parameter Units.ThermalConductance boiling_conductance "Plates to refrigerant";
  parameter Units.ThermalConductance coolant_conductance "Coolant to plates";
  parameter Units.HeatCapacity capacity "Of the plates and the coolant between them";
  parameter Units.Temperature start_temperature "Of the plates";
  constant Units.SpecificHeatCapacity vapour_heat_capacity = 1100 "At the least";
  Interfaces.RefrigerantPort inlet[inlets] "From the valves"
    annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
  Interfaces.RefrigerantPort outlet "To the accumulator"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
  Interfaces.CoolantInlet coolant_inlet "Coolant before"
    annotation(Placement(transformation(extent = {{50, 90}, {70, 110}})));
  Interfaces.CoolantOutlet coolant_outlet "Coolant after"
    annotation(Placement(transformation(extent = {{-70, 90}, {-50, 110}})));

  Units.Temperature plate_temperature(start = start_temperature, fixed = true) "Plates";
  Units.Power heat_from_coolant =
    coolant_rate*(coolant_inlet.temperature - coolant_outlet.temperature) "Into the plates";
  Units.Energy energy = capacity*plate_temperature "Held by the plates";
protected
  CO2.Fit.Isobar line = CO2.Fit.isobar(outlet.pressure) "Properties at the pressure";
  Units.ThermalConductance coolant_rate = coolant_inlet.mass_flow*Media.Glycol.heat_capacity
    "Heat capacity rate of the coolant";
  Units.MassFlowRate mass_flow = sum(inlet.mass_flow) "Refrigerant";
  Units.SpecificEnergy entering =
    sum(inlet[i].mass_flow*inStream(inlet[i].enthalpy) for i in 1:inlets)/max(mass_flow, 1e-9)
    "Mean over the inlets";
  Units.TemperatureDifference warmer = plate_temperature - line.temperature_bubble "Than boiling";
  Units.Power offered = boiling_conductance*Smooth.ramp(warmer, Widths.freezing)
    "By the surface; it never heats the coolant";
  Units.SpecificEnergy most = Smooth.ramp(line.dew_enthalpy + vapour_heat_capacity*warmer
    - entering, Widths.small_enthalpy) "Would make vapour as warm as the plates";
  Units.SpecificEnergy rise =
    most*offered/sqrt(offered^2 + (mass_flow*most)^2 + Widths.small_heat^2) "The lesser of the two";
equation
  for i in 1:inlets loop
    inlet[i].pressure = outlet.pressure;
    // Nothing flows back.
    inlet[i].enthalpy = 0;
    inlet[i].density = 0;
  end for;
  outlet.mass_flow = -mass_flow;
  outlet.enthalpy = entering + rise;
  outlet.density = 0 "Only volumes' densities are used";
  coolant_outlet.mass_flow = coolant_inlet.mass_flow;
  coolant_outlet.temperature = plate_temperature
    + (coolant_inlet.temperature - plate_temperature)*exp(-coolant_conductance/max(coolant_rate,
    1));
  der(plate_temperature) = (heat_from_coolant - mass_flow*rise)/capacity;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 0, 0},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Line(points = {{-100, 0}, {-70, 0}, {-50, 30}, {-20, -30}, {20, 30}, {50, -30}, {70, 0},
      {100, 0}}, color = {0, 110, 60}),
    Line(points = {{60, 100}, {60, 55}, {-60, 55}, {-60, 100}}, color = {200, 110, 0}),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Chiller;
