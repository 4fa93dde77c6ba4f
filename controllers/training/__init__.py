"""`cosim train`: samples from a plant or a rig, and the networks fitted to them."""
