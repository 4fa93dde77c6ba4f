within ElectricCar;
package Plants "The models that are exported as FMUs; build.toml names their files"
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {150, 150, 150},
      fillColor = {245, 245, 245}, fillPattern = FillPattern.Solid)}));
end Plants;
