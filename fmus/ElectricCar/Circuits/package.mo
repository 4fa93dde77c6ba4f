within ElectricCar;
package Circuits "Refrigerant circuits with their air paths. A plant binds their inputs"
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {150, 150, 150},
      fillColor = {245, 245, 245}, fillPattern = FillPattern.Solid)}));
end Circuits;
