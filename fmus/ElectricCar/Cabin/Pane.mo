within ElectricCar.Cabin;
model Pane "Glass, on which water condenses and from which it dries again"
  extends Wall(
    insulation = 2*conductivity/thickness,
    capacity = area*thickness*2500*800 "Density and specific heat of soda-lime glass",
    other_gain = jet + film.heat - loss);
  constant Real conductivity(unit = "W/(m.K)") = 1 "Soda-lime glass";
  parameter Units.Length thickness "Thickness";
  input Units.Power jet "Heat from the demister";
  Dew film(temperature = temperature, humidity_ratio = surroundings.humidity_ratio,
    transfer = area*(contact*convection)/MoistAir.heat_capacity)
    "On the inside, for a Lewis number of 1"
    annotation(Placement(transformation(extent = {{-10, -10}, {10, 10}})));
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 0, 0},
      fillColor = {200, 230, 250}, fillPattern = FillPattern.Solid)}));
end Pane;
