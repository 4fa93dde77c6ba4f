within Cabin;
package Widths "How far each corner in this library is rounded"
  constant Units.TemperatureDifference buoyancy = 0.5 "Between stable and unstable layering";
  constant Units.TemperatureDifference control = 1 "Half the band of the HVAC unit's own loops";
  constant Units.Ratio interlock = 0.025 "Half the blower speed at which heating and cooling are free";
  constant Units.Mass film = 1e-3 "Water below which what is left dries ever more slowly";
  constant Units.Time mist = 0.2 "Time in which vapour above saturation turns into mist";
end Widths;
