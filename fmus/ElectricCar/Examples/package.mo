within ElectricCar;
package Examples "Models that run as they are"
  annotation(Icon(graphics = {
    Ellipse(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Polygon(points = {{-35, 60}, {65, 0}, {-35, -60}}, lineColor = {0, 110, 60},
      fillColor = {0, 110, 60}, fillPattern = FillPattern.Solid)}));
end Examples;
