within ElectricCar.Cabin;
package Corners "How far each corner in the cabin and its HVAC unit is rounded"
  constant Units.TemperatureDifference buoyancy = 0.5 "Between stable and unstable layering";
  constant Units.TemperatureDifference control = 1 "Half the band of the HVAC unit's own loops";
  constant Units.Mass film = 1e-3 "Water below which what is left dries ever more slowly";
  constant Units.Time mist = 0.2 "Time in which vapour above saturation turns into mist";
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {150, 150, 150},
      fillColor = {245, 245, 245}, fillPattern = FillPattern.Solid)}));
end Corners;
