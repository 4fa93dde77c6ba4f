within Cabin;
model AirSpace "The six air zones, and the air that moves through and between them"
  parameter Units.Temperature T_start "Temperature at the start";
  parameter Units.Volume volume = 2.6 "Free volume (estimate)";
  parameter Units.HeatCapacity fittings = 3000 "Light parts that follow the air at once (estimate)";
  parameter Units.Ratio entrainment = 0.8 "Air swapped between neighbours per supplied air (estimate)";
  parameter Units.ThermalConductance stillMixing = 4 "Between neighbours in still air (estimate)";
  parameter Real plume(unit = "W/K") = 12 "More mixing over a zone that is 1 K warmer (estimate)";
  parameter Units.Time stirring = 8 "Time in which the air speeds follow the blower (estimate)";
  constant Units.Ratio size[Zones.count] = {0.18, 0.24, 0.15, 0.15, 0.18, 0.10} "Share of the volume";
  constant Units.Ratio cracks[Zones.count] = {0.1, 0.2, 0.35, 0.05, 0.1, 0.2} "Share of the leakage";
  constant Units.Ratio nextOutward[Zones.count, Zones.count] = [
    0, 0, 0, 1, 0, 0;
    0, 0, 0, 0, 1, 0;
    0, 0, 0, 0, 0, 1;
    0, 0, 0, 0, 1, 0;
    0, 0, 0, 0, 0, 0;
    0, 0, 0, 0, 1, 0] "Row passes air to column: backwards, to the vents behind the rear seats";
  constant Units.Ratio nextHomeward[Zones.count, Zones.count] = [
    0, 1, 0, 0, 0, 0;
    0, 0, 1, 0, 0, 0;
    0, 0, 0, 0, 0, 0;
    1, 0, 0, 0, 0, 0;
    0, 1, 0, 0, 0, 0;
    0, 0, 1, 0, 0, 0] "Row passes air to column: forwards and down, to the intake in the footwell";
  final parameter Units.Mass mass = volume*MoistAir.density(Units.zeroCelsius + 20) "Dry air";

  input Units.MassFlowRate supply[Zones.count] "Air blown into each zone";
  input Units.Temperature supplyTemperature "Of that air";
  input Units.Ratio recirculation "Share of it that returns to the HVAC unit";
  input Units.MassFlowRate leakage "Outside air that enters and leaves through the seals";
  input Units.Temperature ambient "Outside air";
  input Units.Power gain[Zones.count] "Other heat into each zone";
  input Units.Velocity steadySpeed[Zones.count] "Air speeds that the outlets would keep up";

  HeatPort port[Zones.count] "To the surfaces";
  Mass zone[Zones.count](capacity = (mass*MoistAir.cp + fittings)*size, each T_start = T_start) "Air";
  Units.Velocity speed[Zones.count](each start = 0, each fixed = true, each nominal = 10)
    "Air speed at the occupants";
  Units.Temperature meanTemperature = size*zone.T "Mean over the volume";
  Units.Power leakageLoss = MoistAir.cp*leakage*(cracks*zone.T - ambient) "Heat lost by leakage";
  Units.Temperature leavingTemperature = recirculation*zone[Zones.frontFeet].T
    + (1 - recirculation)*zone[Zones.rearTorso].T "Mean of the returned and the exhausted air";
protected
  constant Integer upper[4] = {Zones.frontHead, Zones.frontTorso, Zones.rearHead, Zones.rearTorso}
    "Zones that have another below them, which is the next in order";
  Units.ThermalConductance mixing = stillMixing + entrainment*MoistAir.cp*sum(supply) "By the jets";
  Link vertical[4](conductance = {
    mixing + plume*sqrt(Smooth.positive(zone[i + 1].T - zone[i].T, Widths.buoyancy)) for i in upper})
    "Warm air rises, and cold air stays down";
  Link lengthwise[3](each conductance = mixing/2) "Past the front seats";
  Units.MassFlowRate outward[Zones.count] "Air that leaves each zone on its way out of the car";
  Units.MassFlowRate homeward[Zones.count] "Air that leaves each zone on its way to the intake";
equation
  outward = (1 - recirculation)*supply + outward*nextOutward;
  homeward = recirculation*supply + homeward*nextHomeward;
  for i in 1:Zones.count loop
    zone[i].gain = gain[i] + MoistAir.cp*(
      supply[i]*(supplyTemperature - zone[i].T) + cracks[i]*leakage*(ambient - zone[i].T)
      + sum((outward[j]*nextOutward[j, i] + homeward[j]*nextHomeward[j, i])*(zone[j].T - zone[i].T)
        for j in 1:Zones.count));
  end for;
  stirring*der(speed) = steadySpeed - speed;

  connect(port, zone.port);
  for i in 1:4 loop
    connect(vertical[i].a, zone[upper[i]].port);
    connect(vertical[i].b, zone[upper[i] + 1].port);
  end for;
  for level in 1:3 loop
    connect(lengthwise[level].a, zone[level].port);
    connect(lengthwise[level].b, zone[level + 3].port);
  end for;
end AirSpace;
