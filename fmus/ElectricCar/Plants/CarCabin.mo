within ElectricCar.Plants;
model CarCabin "The cabin, behind the signals of the interface cabin"
  extends Cabin.Compartment(start_temperature = T_start);
  // Scenarios know these two by names that do not follow the library's convention.
  parameter Units.Temperature T_start = 293.15 "Temperature to which the car has soaked";
  Units.Mass waterOnGlass = water_on_glass "Fog and frost";
end CarCabin;
