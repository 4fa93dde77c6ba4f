"""From YAML to a validated `Scenario`: all of a user's mistakes are found here.

`loader.py` takes each case through `reading/parts.py` and then `linking/case.py`.
"""
