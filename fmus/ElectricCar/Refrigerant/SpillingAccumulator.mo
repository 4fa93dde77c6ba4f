within ElectricCar.Refrigerant;
model SpillingAccumulator "It separates no liquid once it is full, or near the critical point"
  extends Accumulator(spill = 1 - Smooth.step(full - filling, Widths.overflow)
    *Smooth.step(highest_pressure - pressure, Widths.relief_band));
  parameter Units.Ratio full = 0.9 "Filling at which half the liquid spills (assumed)";
  constant Units.Pressure highest_pressure = 6.8e6 "Where the two phases become alike";
  Units.Ratio filling = density[1]*line.volume_bubble "Mass held, over that of liquid to the brim";
end SpillingAccumulator;
