"""The scenarios that `cosim run` finds by name."""
