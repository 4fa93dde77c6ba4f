"""Runs jobs in worker processes, here or on a cluster. A crash or a hang costs one run."""
