"""Reads systems in the format of the SSP standard, versions 1.0 and 2.0."""
