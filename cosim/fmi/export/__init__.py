"""Writes FMUs."""
