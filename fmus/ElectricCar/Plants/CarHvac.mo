within ElectricCar.Plants;
model CarHvac "The HVAC unit, behind the signals of the interface hvac"
  extends Cabin.HvacUnit(start_temperature = T_start);
  // Scenarios know it by a name that does not follow the library's convention.
  parameter Units.Temperature T_start = 293.15 "Temperature to which the car has soaked";
end CarHvac;
