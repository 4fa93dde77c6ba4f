within ElectricCar.Refrigerant;
model InternalExchanger "Cools the gas before the expansion valves, and warms the suction gas"
  // Neither side holds refrigerant. The suction gas leaves with the enthalpy of a state, which
  // stands for the metal, so that the compressor's flow does not depend on itself.
  parameter Integer outlets = 1 "Number of valves that it feeds; none may let gas flow back";
  parameter Units.SpecificHeatCapacity transfer
    "Heat per mass, and per kelvin between the hot inlet and the cold outlet";
  parameter Units.Mass inertia = 0.2 "Mass of gas that stores as much heat as the metal (assumed)";
  constant Units.SpecificHeatCapacity liquid_heat_capacity = 2500 "Of the hot side, at the least";
  Interfaces.RefrigerantPort hot_inlet "From the gas cooler"
    annotation(Placement(transformation(extent = {{-110, 40}, {-90, 60}})));
  Interfaces.RefrigerantPort hot_outlet[outlets] "To the valves"
    annotation(Placement(transformation(extent = {{90, 40}, {110, 60}})));
  Interfaces.RefrigerantPort cold_inlet "From the accumulator"
    annotation(Placement(transformation(extent = {{90, -60}, {110, -40}})));
  Interfaces.RefrigerantPort cold_outlet "To the compressor"
    annotation(Placement(transformation(extent = {{-110, -60}, {-90, -40}})));

  Units.SpecificEnergy suction_enthalpy(stateSelect = StateSelect.always) "At the cold outlet";
  Units.Temperature suction_temperature = suction.temperature "At the cold outlet";
  Units.Power heat_flow = hot_inlet.mass_flow*cooling "From the hot side to the cold side";
  Units.Energy energy = inertia*suction_enthalpy "Held by the metal";
protected
  CO2.Fit.Isobar hot_line = CO2.Fit.isobar(hot_inlet.pressure) "Properties on the hot side";
  CO2.Fit.Isobar cold_line = CO2.Fit.isobar(cold_inlet.pressure) "Properties on the cold side";
  CO2.State hot = CO2.state(hot_line, inStream(hot_inlet.enthalpy)) "At the hot inlet";
  CO2.State suction = CO2.state(cold_line, suction_enthalpy) "At the cold outlet";
  Units.SpecificEnergy offered = transfer*(hot.temperature - suction.temperature) "By the surface";
  Units.SpecificEnergy most = Smooth.positive(liquid_heat_capacity
    *(hot.temperature - cold_line.temperature_bubble), Widths.small_enthalpy)
    "Would cool the hot side to the evaporating temperature";
  Units.SpecificEnergy cooling = offered*most/sqrt(offered^2 + most^2) "The lesser of the two";
initial equation
  suction_enthalpy = inStream(cold_inlet.enthalpy);
equation
  hot_inlet.mass_flow + sum(hot_outlet.mass_flow) = 0;
  for i in 1:outlets loop
    hot_outlet[i].pressure = hot_inlet.pressure;
    hot_outlet[i].enthalpy = inStream(hot_inlet.enthalpy) - cooling;
    hot_outlet[i].density = inStream(hot_inlet.density);
  end for;
  cold_inlet.mass_flow + cold_outlet.mass_flow = 0;
  cold_outlet.pressure = cold_inlet.pressure;
  cold_outlet.enthalpy = suction_enthalpy;
  cold_outlet.density = suction.density;
  der(suction_enthalpy) =
    (heat_flow + cold_inlet.mass_flow*(inStream(cold_inlet.enthalpy) - suction_enthalpy))/inertia;
  // Nothing flows back.
  hot_inlet.enthalpy = 0;
  hot_inlet.density = 0;
  cold_inlet.enthalpy = 0;
  cold_inlet.density = 0;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 0, 0},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Line(points = {{-100, 50}, {-70, 50}, {-50, 80}, {-20, 20}, {20, 80}, {50, 20}, {70, 50},
      {100, 50}}, color = {0, 110, 60}),
    Line(points = {{-100, -50}, {-70, -50}, {-50, -20}, {-20, -80}, {20, -20}, {50, -80},
      {70, -50}, {100, -50}}, color = {0, 110, 60}),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end InternalExchanger;
