description: A small electric car, with a reversible CO₂ circuit, its cabin, drivetrain and battery
plants:
  battery: battery
  cabin: cabin
  circuit: co2_circuit
  drivetrain: drivetrain
