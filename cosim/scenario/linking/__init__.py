"""Joins what was read into jobs: ports to signals, formulas to units, metrics to runs."""
