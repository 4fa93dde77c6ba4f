within ElectricCar.Plants;
model CarBattery "The battery and the coolant loops, behind the signals of the interface battery"
  extends Vehicle.CooledPack;
  // A second changes its states by little, and the error of each would add up.
  annotation(experiment(Tolerance = 1e-8));
end CarBattery;
