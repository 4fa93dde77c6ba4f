description: A small electric car, with a reversible CO₂ circuit, its cabin, drivetrain and battery
plants:
  battery: battery
  cabin: cabin
  # At the FMU's own tolerance, its solver alone can take the 0.1% that the coupling may be off.
  circuit: {use: co2_circuit, tolerance: 1.0e-5}
  drivetrain: drivetrain
