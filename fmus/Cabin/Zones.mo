within Cabin;
package Zones "Positions in every vector that has one entry for each air zone"
  constant Integer frontHead = 1 "Front row, above the shoulders";
  constant Integer frontTorso = 2 "Front row, seat to shoulders";
  constant Integer frontFeet = 3 "Front footwells";
  constant Integer rearHead = 4 "Rear row, above the shoulders";
  constant Integer rearTorso = 5 "Rear row, seat to shoulders";
  constant Integer rearFeet = 6 "Rear footwells";
  constant Integer count = 6 "Number of zones";
end Zones;
