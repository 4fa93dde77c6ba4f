within ElectricCar;
package Units "Quantities, in SI units unless the name says otherwise"
  type Temperature = Real(unit = "K", nominal = 300);
  type TemperatureDifference = Real(unit = "K");
  type CelsiusTemperature = Real(unit = "degC");
  type Pressure = Real(unit = "Pa", nominal = 1e6);
  type Density = Real(unit = "kg/m3");
  type SpecificEnergy = Real(unit = "J/kg", nominal = 1e5);
  type SpecificHeatCapacity = Real(unit = "J/(kg.K)");
  type Mass = Real(unit = "kg");
  type MassFlowRate = Real(unit = "kg/s");
  type VolumeFlowRate = Real(unit = "m3/s");
  type FlowResistance = Real(unit = "Pa.s/kg");
  type Energy = Real(unit = "J");
  type Power = Real(unit = "W");
  type HeatFlux = Real(unit = "W/m2");
  type HeatCapacity = Real(unit = "J/K");
  type ThermalConductance = Real(unit = "W/K");
  type ThermalConductivity = Real(unit = "W/(m.K)");
  type HeatTransferCoefficient = Real(unit = "W/(m2.K)");
  type Length = Real(unit = "m");
  type Area = Real(unit = "m2");
  type Volume = Real(unit = "m3");
  type Time = Real(unit = "s");
  type Frequency = Real(unit = "1/s");
  type Velocity = Real(unit = "m/s");
  type Acceleration = Real(unit = "m/s2");
  type Force = Real(unit = "N");
  type Voltage = Real(unit = "V");
  type Current = Real(unit = "A");
  type Resistance = Real(unit = "Ohm");
  type ElectricCharge = Real(unit = "C");
  type Ratio = Real(unit = "1");

  constant Temperature zero_celsius = 273.15 "0 degC";
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {150, 150, 150},
      fillColor = {245, 245, 245}, fillPattern = FillPattern.Solid)}));
end Units;
