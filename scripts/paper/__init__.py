"""The heat-pump paper's study, repeated on the shipped plant."""
