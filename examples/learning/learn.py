"""Learns the weights of policy.py by random search: python learn.py [ROUNDS [SEED]]"""

import sys
from pathlib import Path

import numpy as np
from policy import ACTIONS, OBSERVATIONS, WEIGHTS, act

import cosim

ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 30
random = np.random.default_rng(int(sys.argv[2]) if len(sys.argv) > 2 else 0)

env = cosim.gym.Env(
    Path(__file__).with_name("training.yaml"),
    actions=list(ACTIONS),
    observations=list(OBSERVATIONS),
    period="10 s",
    reward="-sqrt(abs(supply_temperature - supply_setpoint) / 1 K) - compressor_power / 2 kW"
    " - max(discharge_pressure - 9 MPa, 0 MPa) / 0.2 MPa",
    failure_reward=-50,
    in_process=True,
)


def episode(weights, seed):
    seen, _ = env.reset(seed=seed)
    before, total, ended = seen, 0.0, False
    while not ended:
        action, before = act(weights, seen, before), seen
        seen, reward, terminated, truncated, _ = env.step(action)
        total, ended = total + reward, terminated or truncated
    return total


weights = np.zeros(WEIGHTS)
with env:
    for number in range(ROUNDS):
        # Try each direction both ways on the same episode, and move towards the better side.
        ways, seeds = random.normal(size=(6, WEIGHTS)), random.integers(2**31, size=6).tolist()
        returns = np.array([
            [episode(weights + side * way, seed) for side in (0.1, -0.1)]
            for way, seed in zip(ways, seeds, strict=True)
        ])  # fmt: skip
        gains = returns[:, 0] - returns[:, 1]
        weights += 0.15 * (1 - number / ROUNDS) * gains @ ways / np.linalg.norm(gains)
        print(f"round {number + 1}: mean return {returns.mean():.0f}")
np.savetxt("weights.txt", weights, "%.3f")
