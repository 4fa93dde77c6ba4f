"""`cosim calibrate`: fits a scenario's values to measurements, or only compares it with them.

    files -> measurements -> replays -> predicting -> trials -> fitting -> estimates, scores -> page

`study.py` joins these. The mathematics knows no run: it is in `residuals`, `slopes`, `fitting`,
`correlation` and `estimates`.
"""
