within HeatPump.Components;
model Duct "The insulated casing and duct behind the gas coolers, with the supply-air sensor"
  parameter Units.HeatCapacity capacity "Of all that the supply air warms on its way";
  parameter Units.ThermalConductance conductance "Air to casing, at nominal flow";
  parameter Units.Time sensor_lag "Time constant of the sensor";
  parameter Units.Temperature start_temperature "Of casing and sensor";
  parameter Units.MassFlowRate nominal_flow = 0.15 "Air flow at which the conductance holds";
  Interfaces.AirInlet inlet "From the gas coolers";
  Interfaces.AirOutlet outlet "To the cabin";

  Units.Temperature casing_temperature(start = start_temperature, fixed = true) "Casing";
  Units.Temperature sensor_temperature(start = start_temperature, fixed = true) "As measured";
  Units.Energy energy = capacity*casing_temperature "Held by the casing";
equation
  outlet.mass_flow = inlet.mass_flow;
  outlet.temperature = inlet.temperature + (casing_temperature - inlet.temperature)
    *airEffectiveness(conductance, inlet.mass_flow, nominal_flow);
  der(casing_temperature) = inlet.mass_flow*Constants.air_heat_capacity
    *(inlet.temperature - outlet.temperature)/capacity;
  der(sensor_temperature) = (outlet.temperature - sensor_temperature)/sensor_lag;
end Duct;
