"""Scores the shipped plants on measurements, which are not shipped."""
