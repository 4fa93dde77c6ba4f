within HeatPump;
package Constants "Properties of air, and the thresholds that keep the equations smooth"
  constant Units.Pressure air_pressure = 101325 "Standard atmosphere";
  constant Units.SpecificHeatCapacity air_gas_constant = 287.05 "Dry air";
  constant Units.SpecificHeatCapacity air_heat_capacity = 1006 "Dry air, from -30 to 60 degC";

  constant Units.Pressure small_pressure_drop = 2e4 "Below it, a valve's flow is linear";
  constant Units.Ratio small_flow = 0.02 "Share of nominal flow that stands for free convection";
  constant Units.Ratio small_efficiency = 0.02 "Rounds the volumetric efficiency off at zero";
  constant Units.Pressure relief_band = 5e5 "Half the band in which the compressor's relief opens";
  constant Real least_volume(unit = "m3/kg") = 5e-4 "Bounds the density at a solver's trial points";
end Constants;
