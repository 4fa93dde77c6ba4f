within Cabin;
model Pane "Glass, on which water condenses and from which it dries again"
  extends Wall(
    insulation = 2*conductivity/thickness,
    capacity = area*thickness*2500*800 "Density and specific heat of soda-lime glass",
    otherGain = jet + film.heat - loss);
  constant Real conductivity(unit = "W/(m.K)") = 1 "Soda-lime glass";
  parameter Units.Length thickness "Thickness";
  input Units.Power jet "Heat from the demister";
  Dew film(T = T, humidityRatio = surroundings.humidityRatio,
    transfer = area*(contact*convection)/MoistAir.cp) "On the inside, for a Lewis number of 1";
end Pane;
