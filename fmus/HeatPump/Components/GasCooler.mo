within HeatPump.Components;
model GasCooler "An indoor exchanger; below the critical pressure it is a condenser"
  extends Exchanger(cells = 3, nominal_air_flow = 0.15, nominal_flow = 0.03);
end GasCooler;
