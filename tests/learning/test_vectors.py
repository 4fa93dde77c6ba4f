"""Gymnasium's vector environments, each in a script of its own, so that what it leaves shows."""

import json
import os
import subprocess
import sys

import psutil
import pytest
from specimens import Fault, specimen

SCRIPT = """
import json, sys
import gymnasium, numpy, psutil
import cosim

def make():
    scenario = {"plant": sys.argv[1], "duration": 10, "sweep": {"parameters.fault": [0, CRASH]}}
    return cosim.gym.Env(
        scenario, actions={"u": (-1, 1)}, observations="y", period=2, reward="-y", failure_reward=-9
    )

if __name__ == "__main__":
    own = make()
    own.reset(options={"case": 0})
    if sys.argv[2] == "sync":
        envs = gymnasium.vector.SyncVectorEnv([make] * 2)
    else:
        envs = gymnasium.vector.AsyncVectorEnv([make] * 2, context=sys.argv[2])
    envs.reset(seed=0)
    rewards = [envs.step(numpy.ones((2, 1)))[1].tolist() for _ in range(5)]
    children = [child.pid for child in psutil.Process().children(recursive=True)]
    envs.close()
    print(json.dumps([rewards, own.step([1.0])[1], children]))
""".replace("CRASH", str(Fault.SEGFAULT.value))


@pytest.mark.parametrize("kind", ["sync", "fork", "spawn"])
def test_one_environment_crashes_and_restarts_beside_another(kind, tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    (temporary := tmp_path / "temporary").mkdir()
    command = [sys.executable, tmp_path / "train.py", specimen("faulty"), kind]
    environment = os.environ | {"TMPDIR": str(temporary)}
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    rewards, own, children = json.loads(printed)
    assert sorted(zip(*rewards, strict=True)) == [(-2, -4, -27, 0, -2), (-2, -4, -6, -8, -10)]
    assert own == -2
    left = [one for one in psutil.process_iter() if one.pid in children]
    _, alive = psutil.wait_procs(left, timeout=10)
    assert [one for one in alive if one.status() != psutil.STATUS_ZOMBIE] == []
    assert list(temporary.iterdir()) == []
