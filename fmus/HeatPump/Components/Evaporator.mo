within HeatPump.Components;
model Evaporator "The outdoor exchanger, without frost; one cell, as the accumulator keeps it wet"
  extends Exchanger(cells = 1, nominal_air_flow = 1, nominal_flow = 0.03);
end Evaporator;
