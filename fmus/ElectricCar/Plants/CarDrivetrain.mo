within ElectricCar.Plants;
model CarDrivetrain "The drivetrain, behind the signals of the interface drivetrain"
  extends Vehicle.Drive;
  annotation(experiment(Tolerance = 1e-6));
end CarDrivetrain;
