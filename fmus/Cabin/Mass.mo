within Cabin;
model Mass "A lump with one temperature"
  parameter Units.HeatCapacity capacity "Heat capacity";
  parameter Units.Temperature T_start "Temperature at the start";
  HeatPort port "To the neighbours";
  Units.Power gain "Heat that arrives other than through the port";
  // The state is in Celsius, so that the solver's relative tolerance applies to some 20 K, not 300.
  Units.CelsiusTemperature t(nominal = 20, stateSelect = StateSelect.always) "Temperature";
  Units.Temperature T = t + Units.zeroCelsius "Temperature";
  Units.Energy heat = capacity*t "Heat stored above 0 degC";
initial equation
  t = T_start - Units.zeroCelsius;
equation
  port.T = T;
  capacity*der(t) = port.Q + gain;
end Mass;
