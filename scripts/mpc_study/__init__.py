"""Measures `pi` and `mpc` against their targets."""
