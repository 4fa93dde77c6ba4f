within HeatPump.Components;
model Pipe "The friction of an exchanger and its line, linearised about the nominal flow"
  extends Restriction;
  parameter Real resistance(unit = "Pa.s/kg") "Pressure drop per mass flow";
equation
  mass_flow = drop/resistance;
end Pipe;
