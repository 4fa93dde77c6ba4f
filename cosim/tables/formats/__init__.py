"""The files that are not CSV. Each module gives a `TypedSheet`, and is imported when one is met."""
