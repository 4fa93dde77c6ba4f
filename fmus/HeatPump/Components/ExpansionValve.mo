within HeatPump.Components;
model ExpansionValve "An orifice of equal-percentage characteristic; it never shuts or chokes"
  extends Restriction;
  parameter Units.Area area "Effective flow area at 100 steps";
  parameter Real steps_per_fold(unit = "1") "Steps that multiply the area by e";
  input Real opening(unit = "1") "Position of the stepper motor, in steps";
protected
  Units.Ratio forward = Smooth.step(drop, Constants.small_pressure_drop) "1 unless it flows back";
equation
  mass_flow = area*exp((opening - 100)/steps_per_fold)
    *sqrt(2*(forward*inStream(inlet.density) + (1 - forward)*inStream(outlet.density)))
    *Smooth.root(drop, Constants.small_pressure_drop);
end ExpansionValve;
