within ElectricCar.Cabin;
model AirSpace "The six air zones, and the air that moves through and between them"
  parameter Units.Temperature start_temperature "Temperature at the start";
  parameter Units.Volume volume = 2.6 "Free volume (estimate)";
  parameter Units.HeatCapacity fittings = 16700
    "Light parts that follow the air at once (calibrated by scripts/cabin_plausibility.py)";
  parameter Units.Ratio footwell_fittings = 0.05 "Their share at the feet, which warm first";
  parameter Units.Ratio entrainment = 0.8
    "Air swapped between neighbours per supplied air (estimate)";
  parameter Units.ThermalConductance still_mixing = 4 "Between neighbours in still air (estimate)";
  parameter Real plume(unit = "W/K") = 12 "More mixing over a zone that is 1 K warmer (estimate)";
  parameter Units.Time stirring = 8 "Time in which the air speeds follow the blower (estimate)";
  constant Units.Ratio size[Zones.count] = {0.18, 0.24, 0.15, 0.15, 0.18, 0.10}
    "Share of the volume";
  constant Units.Ratio footwell[Zones.count] = {0, 0, 1, 0, 0, 1} "1 for the zones at the feet";
  constant Units.Ratio cracks[Zones.count] = {0.1, 0.2, 0.35, 0.05, 0.1, 0.2}
    "Share of the leakage";
  constant Units.Ratio next_outward[Zones.count, Zones.count] = [
    0, 0, 0, 1, 0, 0;
    0, 0, 0, 0, 1, 0;
    0, 0, 0, 0, 0, 1;
    0, 0, 0, 0, 1, 0;
    0, 0, 0, 0, 0, 0;
    0, 0, 0, 0, 1, 0] "Row passes air to column: backwards, to the vents behind the rear seats";
  constant Units.Ratio next_homeward[Zones.count, Zones.count] = [
    0, 1, 0, 0, 0, 0;
    0, 0, 1, 0, 0, 0;
    0, 0, 0, 0, 0, 0;
    1, 0, 0, 0, 0, 0;
    0, 1, 0, 0, 0, 0;
    0, 0, 1, 0, 0, 0] "Row passes air to column: forwards and down, to the intake in the footwell";
  final parameter Units.Mass mass = volume*MoistAir.density(Units.zero_celsius + 20) "Dry air";

  input Units.MassFlowRate supply[Zones.count] "Air blown into each zone";
  input Units.Temperature supply_temperature "Of that air";
  input Units.Ratio recirculation "Share of it that returns to the HVAC unit";
  input Units.MassFlowRate leakage "Outside air that enters and leaves through seals and door";
  input Units.Temperature ambient "Outside air";
  input Units.Power gain[Zones.count] "Other heat into each zone";
  input Units.Velocity steady_speed[Zones.count] "Air speeds that the outlets would keep up";

  Interfaces.HeatPort port[Zones.count] "To the surfaces"
    annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
  Thermal.Lump zone[Zones.count](capacity = mass*MoistAir.heat_capacity*size + fittings*furnished,
    each start_temperature = start_temperature) "Air"
    annotation(Placement(transformation(extent = {{-10, 30}, {10, 50}})));
  Units.Velocity speed[Zones.count](each start = 0, each fixed = true, each nominal = 10)
    "Air speed at the occupants";
  Units.Temperature mean_temperature = size*zone.temperature "Mean over the volume";
  Units.Power leakage_loss = MoistAir.heat_capacity*leakage*(cracks*zone.temperature - ambient)
    "Heat lost by leakage";
  Units.Temperature leaving_temperature = recirculation*zone[Zones.front_feet].temperature
    + (1 - recirculation)*zone[Zones.rear_torso].temperature
    "Mean of the returned and the exhausted air";
protected
  parameter Units.Ratio furnished[Zones.count] = size.*(footwell_fittings*footwell/(size*footwell)
    + (1 - footwell_fittings)*(1 .- footwell)/(1 - size*footwell)) "Share of the fittings";
  constant Integer upper[4] = {Zones.front_head, Zones.front_torso, Zones.rear_head,
    Zones.rear_torso} "Zones that have another below them, which is the next in order";
  Units.ThermalConductance mixing = still_mixing + entrainment*MoistAir.heat_capacity*sum(supply)
    "By the jets";
  Thermal.Link vertical[4](conductance = {mixing + plume*sqrt(Smooth.positive(
    zone[i + 1].temperature - zone[i].temperature, Corners.buoyancy)) for i in upper})
    "Warm air rises, and cold air stays down"
    annotation(Placement(transformation(extent = {{-50, -40}, {-30, -20}})));
  Thermal.Link lengthwise[3](each conductance = mixing/2) "Past the front seats"
    annotation(Placement(transformation(extent = {{30, -40}, {50, -20}})));
  Units.MassFlowRate outward[Zones.count] "Air that leaves each zone on its way out of the car";
  Units.MassFlowRate homeward[Zones.count] "Air that leaves each zone on its way to the intake";
equation
  outward = (1 - recirculation)*supply + outward*next_outward;
  homeward = recirculation*supply + homeward*next_homeward;
  for i in 1:Zones.count loop
    zone[i].gain = gain[i] + MoistAir.heat_capacity
      *(supply[i]*(supply_temperature - zone[i].temperature)
      + cracks[i]*leakage*(ambient - zone[i].temperature)
      + sum((outward[j]*next_outward[j, i] + homeward[j]*next_homeward[j, i])
        *(zone[j].temperature - zone[i].temperature) for j in 1:Zones.count));
  end for;
  stirring*der(speed) = steady_speed - speed;

  connect(port, zone.port)
    annotation(Line(points = {{-100, 0}, {0, 0}, {0, 30}}, color = {190, 0, 0}));
  for i in 1:4 loop
    connect(vertical[i].port_a, zone[upper[i]].port)
      annotation(Line(points = {{-50, -30}, {-60, -30}, {-60, 0}, {0, 0}, {0, 30}},
        color = {190, 0, 0}));
    connect(vertical[i].port_b, zone[upper[i] + 1].port)
      annotation(Line(points = {{-30, -30}, {-20, -30}, {-20, 0}, {0, 0}, {0, 30}},
        color = {190, 0, 0}));
  end for;
  for level in 1:3 loop
    connect(lengthwise[level].port_a, zone[level].port)
      annotation(Line(points = {{30, -30}, {20, -30}, {20, 0}, {0, 0}, {0, 30}},
        color = {190, 0, 0}));
    connect(lengthwise[level].port_b, zone[level + 3].port)
      annotation(Line(points = {{50, -30}, {60, -30}, {60, 0}, {0, 0}, {0, 30}},
        color = {190, 0, 0}));
  end for;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 130, 200},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Line(points = {{0, -100}, {0, 100}}, color = {0, 130, 200}),
    Line(points = {{-100, 33}, {100, 33}}, color = {0, 130, 200}),
    Line(points = {{-100, -33}, {100, -33}}, color = {0, 130, 200}),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end AirSpace;
