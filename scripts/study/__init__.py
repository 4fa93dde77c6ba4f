"""Seeded random cases for the heat pump's controllers, and what the plant itself can do in them."""
