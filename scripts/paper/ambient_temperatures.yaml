description: Cold starts at five ambient temperatures (Figure 9)
extends: cold_start_-20

sweep:
  inputs.ambient_temperature: [0 degC, -5 degC, -10 degC, -15 degC, -20 degC]
