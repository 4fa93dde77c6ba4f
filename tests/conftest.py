import os
from pathlib import Path

from hypothesis import settings

# One cache for all tests, away from the user's, and one thread for each of the parallel tests.
os.environ["COSIM_CACHE"] = str(Path(__file__).parent.parent / ".tests_cache")
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
