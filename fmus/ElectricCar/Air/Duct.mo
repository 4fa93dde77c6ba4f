within ElectricCar.Air;
model Duct "An insulated duct that stores heat, with the supply-air sensor"
  parameter Units.HeatCapacity capacity "Of all that the supply air warms on its way";
  parameter Units.ThermalConductance conductance "Air to casing, at nominal flow";
  parameter Units.Time sensor_lag "Time constant of the sensor";
  parameter Units.Temperature start_temperature "Of casing and sensor";
  parameter Units.MassFlowRate nominal_flow = 0.15 "Air flow at which the conductance holds";
  Interfaces.AirInlet inlet "From the gas coolers"
    annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
  Interfaces.AirOutlet outlet "To the cabin"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));

  Units.Temperature casing_temperature(start = start_temperature, fixed = true) "Casing";
  Units.Temperature sensor_temperature(start = start_temperature, fixed = true) "As measured";
  Units.Energy energy = capacity*casing_temperature "Held by the casing";
equation
  outlet.mass_flow = inlet.mass_flow;
  outlet.humidity_ratio = inlet.humidity_ratio;
  outlet.temperature = inlet.temperature + (casing_temperature - inlet.temperature)
    *effectiveness(conductance, inlet.mass_flow, nominal_flow);
  der(casing_temperature) = inlet.mass_flow*MoistAir.heat_capacity
    *(inlet.temperature - outlet.temperature)/capacity;
  der(sensor_temperature) = (outlet.temperature - sensor_temperature)/sensor_lag;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -40}, {100, 40}}, lineColor = {0, 130, 200},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Duct;
