within ElectricCar.Cabin;
model Furniture "A light skin over a heavy core, wholly inside the cabin"
  extends Surface(other_gain = -core.gain);
  parameter Units.HeatCapacity core_capacity "Frame, foam and fittings";
  parameter Units.ThermalConductance core_conductance "From the skin to the core";
  Thermal.Lump core(capacity = core_capacity, start_temperature = start_temperature,
    gain = core_conductance*(temperature - core.temperature)) "Core"
    annotation(Placement(transformation(extent = {{-10, -10}, {10, 10}})));
end Furniture;
