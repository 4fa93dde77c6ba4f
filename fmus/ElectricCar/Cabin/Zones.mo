within ElectricCar.Cabin;
package Zones "Positions in every vector that has one entry for each air zone"
  constant Integer front_head = 1 "Front row, above the shoulders";
  constant Integer front_torso = 2 "Front row, seat to shoulders";
  constant Integer front_feet = 3 "Front footwells";
  constant Integer rear_head = 4 "Rear row, above the shoulders";
  constant Integer rear_torso = 5 "Rear row, seat to shoulders";
  constant Integer rear_feet = 6 "Rear footwells";
  constant Integer count = 6 "Number of zones";
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {150, 150, 150},
      fillColor = {245, 245, 245}, fillPattern = FillPattern.Solid)}));
end Zones;
