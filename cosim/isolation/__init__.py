"""Runs jobs in worker processes, so that a crash or a hang costs one run and nothing else."""
