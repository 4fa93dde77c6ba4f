"""From YAML to a validated `Scenario`: all of a user's mistakes are found here."""
