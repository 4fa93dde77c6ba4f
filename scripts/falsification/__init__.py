"""Turns `cosim falsify` on the shipped controllers."""
