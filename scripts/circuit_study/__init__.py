"""The figures of docs/circuit.md that need no measurements."""
