within ElectricCar.Media;
package Glycol "The coolant: equal volumes of water and ethylene glycol, as at 20 degC"
  constant Units.Density density = 1070 "Density";
  constant Units.SpecificHeatCapacity heat_capacity = 3300 "Specific heat capacity";
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {150, 150, 150},
      fillColor = {245, 245, 245}, fillPattern = FillPattern.Solid)}));
end Glycol;
