within ElectricCar.Refrigerant;
model FrostingCoil "An outdoor exchanger in cross flow, with one even layer of frost"
  extends Exchanger(cells = 3, nominal_air_flow = 1);
  parameter Units.Area fin_area "Surface on the air side";
  parameter Units.Length fin_gap "Clear width between two fins";
  parameter Units.ThermalConductivity frost_conductivity = 0.15 "At some 150 kg/m3 (assumed)";
  parameter Units.HeatTransferCoefficient melting = 100 "From a warm fin into frost (assumed)";
  parameter Units.Density lightest_frost = 130
    "Bounds Hayashi's formula below -6 degC, as frost packs while it ages (assumed)";

  Units.Mass frost_mass(start = 0, fixed = true, nominal = 0.01) "Frost on the coil";
  Units.Length thickness(start = 0, fixed = true, nominal = 1e-3) "Of the frost";
  Units.Ratio closure = 2*max(thickness, 0)/fin_gap "Share of the gap that the frost fills";
  Units.Ratio resistance = 1/(1 - closure + Smooth.ramp(closure - 1 + Widths.gap, Widths.gap))^3
    "To the air, over that of the clear coil; as for laminar flow in a slot";
  Units.MassFlowRate drained = sum(dew - freezing) + sum(thaw)*frost_mass "Dew and melt water";
  Units.Energy frost_energy = -MoistAir.melting_heat*frost_mass "Against water at 0 degC";
protected
  Units.Ratio approach = Air.effectiveness(air_conductance, air_inlet.mass_flow, nominal_air_flow)
    "Of the air to the surface";
  Units.MassFlowRate contact = approach*air_inlet.mass_flow/cells "Air that reaches one surface";
  Units.Ratio insulation = approach*air_rate*max(thickness, 0)/(frost_conductivity*fin_area)
    "Thermal resistance of the frost over that of the air";
  Units.Mass layer = abs(frost_mass) + Widths.frost "Turns a loss of frost into a rate";
  Units.Temperature surface[cells] "Of the frost, or else of the wall";
  Units.Ratio surplus_humidity[cells] "Of the air over saturation at the surface";
  Units.MassFlowRate dew[cells] "Vapour that settles";
  Units.MassFlowRate freezing[cells] "The part of it that becomes frost";
  Units.Density new_density[cells] "Of that frost";
  Units.Frequency thaw[cells] "Share of the frost that melts in a second";
  Units.Frequency sublimation[cells] "Share that goes into dry air in a second";
equation
  for i in 1:cells loop
    surface[i] = (wall_temperature[i] + insulation*air_inlet.temperature)/(1 + insulation);
    surplus_humidity[i] = air_inlet.humidity_ratio - MoistAir.surfaceHumidityRatio(surface[i]);
    dew[i] = contact*Smooth.ramp(surplus_humidity[i], Widths.saturation);
    freezing[i] = dew[i]*Smooth.step(Units.zero_celsius - surface[i], Widths.freezing);
    new_density[i] = max(650*exp(0.277*min(surface[i] - Units.zero_celsius, 0)), lightest_frost)
      "Hayashi";
    thaw[i] = melting*fin_area/cells/(MoistAir.melting_heat*layer)
      *Smooth.ramp(max(wall_temperature[i], surface[i]) - Units.zero_celsius, Widths.freezing);
    sublimation[i] = contact/layer*Smooth.ramp(-surplus_humidity[i], Widths.saturation);
    wall_gain[i] = contact*MoistAir.heat_capacity*(air_inlet.temperature - surface[i])
      + MoistAir.latent_heat*(dew[i] - sublimation[i]*frost_mass)
      + MoistAir.melting_heat*(freezing[i] - (thaw[i] + sublimation[i])*frost_mass);
  end for;
  der(frost_mass) = sum(freezing) - sum(thaw + sublimation)*frost_mass;
  der(thickness) = sum(freezing./new_density)/fin_area - sum(thaw + sublimation)*thickness;
  air_outlet.temperature = air_inlet.temperature
    + approach*(sum(surface)/cells - air_inlet.temperature);
  air_outlet.humidity_ratio = air_inlet.humidity_ratio
    - (sum(dew) - sum(sublimation)*frost_mass)/max(air_inlet.mass_flow, 1e-6);
end FrostingCoil;
