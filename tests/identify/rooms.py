"""Small plants with known equations, and their logs."""

import numpy as np
import pandas as pd
from scipy.linalg import expm

STATES = ["air [degC]", "wall [degC]"]
INPUTS = ["ambient [degC]", "supply [degC]", "flow [m3/h]"]
OPTIONS = {"states": "air,wall", "inputs": "ambient,supply,flow", "group": "trip"}


def room(start, inputs, by_flow=True):
    """Air and a wall, solved exactly in steps of 10 s. With `by_flow` it is not linear."""
    states = [np.asarray(start, float)]
    for ambient, supply, flow in inputs[:-1]:
        vent = (flow if by_flow else 200) / 18_000
        slopes = [
            [-vent - 1 / 100 - 1 / 600, 1 / 100, vent * supply + ambient / 600],
            [1 / 900, -1 / 900 - 1 / 1500, ambient / 1500],
            [0, 0, 0],
        ]
        states.append((expm(10 * np.array(slopes)) @ [*states[-1], 1])[:2])
    return np.array(states)


def schedule(random, count=150):
    def steps(low, high, hold):
        return np.repeat(random.uniform(low, high, count), hold)[:count]

    return np.column_stack([steps(-15, 10, 80), steps(20, 70, 17), steps(0, 400, 23)])


def trips(count, noise=0.0, by_flow=True, seed=0):
    """A log of trips that start soaked."""
    random, frames = np.random.default_rng(seed), []
    for number in range(count):
        inputs = schedule(random)
        states = room([inputs[0, 0]] * 2, inputs, by_flow)
        states += noise * random.normal(size=states.shape)
        frame = pd.DataFrame(np.hstack([states, inputs]), columns=STATES + INPUTS)
        frames.append(frame.assign(time=10 * frame.index, trip=f"trip {number}"))
    return pd.concat(frames, ignore_index=True)


def saved(frame, path, **options):
    frame.to_csv(path, index=False, **options)
    return path
