"""Timings of cosim, beside its peers and at size: `python -m benchmarks`."""
