"""Studies: searches for the values at some paths of a scenario that do best, or worst."""
