"""The figures of docs/car.md."""
