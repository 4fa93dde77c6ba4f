within Cabin;
model Pane "Glass, on which water condenses and from which it dries again"
  extends Wall(
    insulation = 2*conductivity/thickness,
    capacity = area*thickness*2500*800 "Density and specific heat of soda-lime glass",
    otherGain = jet + MoistAir.latentHeat*condensation - loss);
  constant Real conductivity(unit = "W/(m.K)") = 1 "Soda-lime glass";
  parameter Units.Length thickness "Thickness";
  input Units.Power jet "Heat from the demister";
  Units.Mass film(start = 0, fixed = true, nominal = 0.01) "Water on the inside";
  Units.MassFlowRate condensation "Negative while the film dries";
protected
  Units.MassFlowRate transfer = area*(contact*convection)/MoistAir.cp
    "Mass transfer coefficient times area, for a Lewis number of 1";
  Units.Ratio excess = surroundings.humidityRatio - MoistAir.humidityRatio(T, 1)
    "Above saturation at the glass";
equation
  condensation = transfer*(max(excess, 0) + min(excess, 0)*film/(abs(film) + Widths.film));
  der(film) = condensation;
end Pane;
