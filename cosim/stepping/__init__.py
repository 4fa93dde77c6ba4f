"""`cosim.Simulation`: a scenario that its caller steps."""
