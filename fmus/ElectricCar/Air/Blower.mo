within ElectricCar.Air;
model Blower "Delivers the volume flow asked for, after a lag. All its power ends in the air"
  parameter Units.Time lag "Time constant of the blower's speed control";
  parameter Units.VolumeFlowRate rated_flow = 0.125 "At which the two powers hold";
  parameter Units.Power air_power = 0 "Part of the power that grows with the cube of the flow";
  parameter Units.Power friction_power = 0 "Part that grows with the flow";
  parameter Boolean starts_running = true "At the first demand, and not from rest";
  input Units.VolumeFlowRate demand "At the density of the air drawn in";
  input Units.Temperature temperature "Of the air drawn in";
  input Units.Ratio humidity_ratio = 0 "Of the air drawn in";
  Interfaces.AirOutlet outlet "To the first exchanger"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));

  Units.VolumeFlowRate volume_flow(nominal = 0.1) "The state; the solver may take it below 0";
  Units.VolumeFlowRate delivered = max(volume_flow, 0) "At the density of the air drawn in";
  Units.Power power = work*delivered "Electric power";
  Units.Ratio running = Smooth.step(volume_flow/rated_flow - 1.5*Widths.interlock, Widths.interlock)
    "0 at rest and 1 in use, for the parts that need moving air";
protected
  Units.Pressure work = (air_power*(volume_flow/rated_flow)^2 + friction_power)/rated_flow
    "Energy per volume of air";
initial equation
  volume_flow = if starts_running then max(demand, 0) else 0;
equation
  der(volume_flow) = (max(demand, 0) - volume_flow)/lag;
  outlet.mass_flow = delivered*MoistAir.pressure/(MoistAir.gas_constant*temperature);
  outlet.temperature = temperature + work/(MoistAir.density(temperature)*MoistAir.heat_capacity);
  outlet.humidity_ratio = humidity_ratio;
  annotation(Icon(graphics = {
    Ellipse(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 130, 200},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Polygon(points = {{-50, 85}, {100, 0}, {-50, -85}}, lineColor = {0, 130, 200},
      fillColor = {0, 130, 200}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Blower;
