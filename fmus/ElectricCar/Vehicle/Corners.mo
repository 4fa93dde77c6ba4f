within ElectricCar.Vehicle;
package Corners "How far each corner in the battery and the drivetrain is rounded"
  constant Units.Power power = 500 "Between driving and braking, and at a limit of power";
  constant Units.Voltage voltage = 1 "At a limit of voltage";
  constant Units.Velocity creep = 1 "Speed below which the brakes hold the car, and not the motor";
  constant Units.TemperatureDifference thermostat = 5 "Half the band in which the radiator opens";
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {150, 150, 150},
      fillColor = {245, 245, 245}, fillPattern = FillPattern.Solid)}));
end Corners;
