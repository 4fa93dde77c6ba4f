"""`cosim calibrate`: how often its intervals hold the truth, and its speed beside its peers."""
