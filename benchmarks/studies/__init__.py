"""`cosim tune` against Optuna, and `cosim falsify` against random sampling, counted in runs."""
