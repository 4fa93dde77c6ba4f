description: Cold start at -20 °C, with the ablation (Figure 6a, Table 4)
extends: cold_start_-20

metrics:
  adjustments: {use: "metrics.py:adjustments", unit: "1", better: lower}
