"""Turns a job into the parts that the engine runs, and its memory back into a trace."""
