within ElectricCar.Coolant;
model Tank "Well-mixed coolant, with a pump at each outlet; as much has to return as is pumped"
  extends Thermal.Lump(capacity = volume*Media.Glycol.density*Media.Glycol.heat_capacity,
    gain = Media.Glycol.heat_capacity
      *sum(inlet[i].mass_flow*(inlet[i].temperature - temperature) for i in 1:branches) - drawn);
  parameter Units.Volume volume "Of the coolant, with that in its hoses";
  parameter Integer branches(min = 1) = 1 "Number of outlets, and of inlets";
  input Units.VolumeFlowRate pumped[branches] "Out of each outlet";
  input Units.Power drawn = 0 "Heat that an exchanger outside the model takes";
  Interfaces.CoolantInlet inlet[branches] "Coolant that returns"
    annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
  Interfaces.CoolantOutlet outlet[branches] "Coolant that leaves"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
equation
  outlet.mass_flow = Media.Glycol.density*pumped;
  outlet.temperature = fill(temperature, branches);
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 40}}, lineColor = {200, 110, 0},
      fillColor = {255, 200, 130}, fillPattern = FillPattern.Solid)}));
end Tank;
