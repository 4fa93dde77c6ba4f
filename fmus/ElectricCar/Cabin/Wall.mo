within ElectricCar.Cabin;
partial model Wall "A surface with the weather behind it; its outer skin stores no heat"
  extends Surface;
  parameter Units.HeatTransferCoefficient insulation "From the mass to the outer skin";
  parameter Units.Ratio sunlit "Absorptance, times the share of the horizontal irradiance received";
  parameter Units.Ratio exposure = 1 "Local air speed outside over the vehicle's speed";
  // Turbulent flow along a plate of about 1 m, beside free convection and radiation at rest
  Units.HeatTransferCoefficient outside = 10 + 5.5*(exposure*surroundings.vehicle_speed)^0.8
    "Outer coefficient";
  Units.Power loss = area/(1/insulation + 1/outside)
    *(temperature - surroundings.ambient - sunlit*surroundings.solar_irradiance/outside)
    "Heat to the outside, less the sunlight absorbed on the skin";
end Wall;
