within Cabin;
partial model Surface "A mass that faces the cabin: convection to the zones, and grey radiation"
  extends Mass(
    T_start = surroundings.T_start,
    gain = sum(air.Q) + emissivity*area*(surroundings.irradiation - emission) + sun + otherGain);
  constant Real sigma(unit = "W/(m2.K4)") = 5.670374e-8 "Stefan-Boltzmann constant";
  constant Units.Ratio emissivity = 0.9 "Glass, cloth and plastics alike";
  parameter Units.Area area "Area towards the cabin";
  parameter Units.Ratio contact[Zones.count] "Share of the area in each zone";
  parameter Units.HeatTransferCoefficient stillAir = 3 "Free convection (estimate)";
  parameter Real movingAir(unit = "J/(m3.K)") = 28
    "Rise with the speed at the occupants; the jets along the walls are faster (estimate)";
  outer Surroundings surroundings "Conditions inside and outside";
  input Units.Power sun "Sunlight absorbed after it has passed the glass";
  HeatPort air[Zones.count] "To the air zones";
  Units.HeatTransferCoefficient convection[Zones.count] = stillAir .+ movingAir*surroundings.airSpeed
    "In each zone";
  Units.HeatFlux emission = sigma*T^4 "Black-body radiation at this temperature";
  Units.Power otherGain "Heat from outside, jets and condensation";
equation
  for zone in 1:Zones.count loop
    air[zone].Q = contact[zone]*area*convection[zone]*(air[zone].T - T);
  end for;
end Surface;
