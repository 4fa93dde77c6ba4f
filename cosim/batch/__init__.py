"""Runs the jobs of a scenario, here or on a cluster."""
