within ElectricCar.Plants;
model CarBattery "The battery and the coolant loops, behind the signals of the interface battery"
  extends Vehicle.CooledPack;
end CarBattery;
