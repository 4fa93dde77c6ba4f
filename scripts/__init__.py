"""Scripts that generate the shipped data and every figure in the docs."""
