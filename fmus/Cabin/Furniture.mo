within Cabin;
model Furniture "A light skin over a heavy core, wholly inside the cabin"
  extends Surface(otherGain = -core.gain);
  parameter Units.HeatCapacity coreCapacity "Frame, foam and fittings";
  parameter Units.ThermalConductance coreConductance "From the skin to the core";
  Mass core(capacity = coreCapacity, T_start = T_start, gain = coreConductance*(T - core.T)) "Core";
end Furniture;
