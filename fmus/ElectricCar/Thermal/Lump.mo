within ElectricCar.Thermal;
model Lump "A mass with one temperature"
  parameter Units.HeatCapacity capacity "Heat capacity";
  parameter Units.Temperature start_temperature "Temperature at the start";
  Interfaces.HeatPort port "To the neighbours"
    annotation(Placement(transformation(extent = {{-10, -110}, {10, -90}})));
  input Units.Power gain "Heat that arrives other than through the port";
  // The state is in Celsius, so that the solver's relative tolerance applies to some 20 K, not 300.
  Units.CelsiusTemperature celsius(nominal = 20, stateSelect = StateSelect.always) "Temperature";
  Units.Temperature temperature = celsius + Units.zero_celsius "Temperature";
  Units.Energy energy = capacity*celsius "Heat stored above 0 degC";
initial equation
  celsius = start_temperature - Units.zero_celsius;
equation
  port.temperature = temperature;
  capacity*der(celsius) = port.heat_flow + gain;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 0, 0},
      fillColor = {215, 215, 215}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Lump;
