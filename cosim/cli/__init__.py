"""The `cosim` command: one module for each sub-command."""
