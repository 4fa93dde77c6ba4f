extends: cold_start_-20
controllers: [rule]
duration: 10 min
check: {tolerances: {mean_compressor_speed: 40 rpm}}
