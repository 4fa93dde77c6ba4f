"""Reads each file and each key by itself: YAML, `extends`, overrides and the schema."""
