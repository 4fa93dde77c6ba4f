"""Controllers for the heat pump and the cabin, written against the public API like any other."""
