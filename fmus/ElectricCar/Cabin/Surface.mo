within ElectricCar.Cabin;
partial model Surface "A mass that faces the cabin: convection to the zones, and grey radiation"
  extends Thermal.Lump(
    start_temperature = surroundings.start_temperature,
    gain = sum(air.heat_flow) + emissivity*area*(surroundings.irradiation - emission) + sun
      + other_gain);
  constant Real sigma(unit = "W/(m2.K4)") = 5.670374e-8 "Stefan-Boltzmann constant";
  constant Units.Ratio emissivity = 0.9 "Glass, cloth and plastics alike";
  parameter Units.Area area "Area towards the cabin";
  parameter Units.Ratio contact[Zones.count] "Share of the area in each zone";
  parameter Units.HeatTransferCoefficient still_air = 3 "Free convection (estimate)";
  parameter Real moving_air(unit = "J/(m3.K)") = 28
    "Rise with the speed at the occupants; the jets along the walls are faster (estimate)";
  outer Surroundings surroundings "Conditions inside and outside";
  input Units.Power sun "Sunlight absorbed after it has passed the glass";
  Interfaces.HeatPort air[Zones.count] "To the air zones"
    annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
  Units.HeatTransferCoefficient convection[Zones.count] =
    still_air .+ moving_air*surroundings.air_speed "In each zone";
  Units.HeatFlux emission = sigma*temperature^4 "Black-body radiation at this temperature";
  Units.Power other_gain "Heat from outside, jets and condensation";
equation
  for zone in 1:Zones.count loop
    air[zone].heat_flow = contact[zone]*area*convection[zone]*(air[zone].temperature - temperature);
  end for;
end Surface;
