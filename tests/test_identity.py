"""All that is in a job counts towards its identity, and its files and code are named."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

import pytest
from specimens import specimen

import cosim
from cosim.check.changes import changes
from cosim.identity import Identities, provenance_of
from cosim.plan import Asset, Job


@pytest.fixture
def scenario(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("number.txt").write_text("1")
    Path("score.py").write_text("def end(frame): return 1")
    return {
        "plant": {"rig": {"use": specimen("integrator"), "files": "number.txt"}},
        "duration": 1,
        "inputs": {"u": 1},
        "metrics": {"end": {"use": "score.py:end"}},
    }


def test_every_field_counts_but_the_labels_and_the_timeout(scenario):
    [job] = cosim.load(scenario, in_process=True).jobs
    digest = Identities().digest
    same = [x.name for x in fields(Job) if digest(replace(job, **{x.name: "?"})) == digest(job)]
    assert same == ["case", "timeout"]


def test_a_file_in_a_new_field_is_found(scenario):
    @dataclass(frozen=True)
    class Later(Job):
        maps: dict | None = None

    [job] = cosim.load(scenario, in_process=True).jobs
    later = Later(**vars(job), maps={"pump": (Asset(Path("/a/map.csv"), "f00"),)})
    assert provenance_of([], [later])["others"]["pump.map.csv"] == "f00"


def test_the_check_names_a_plants_file_and_a_metrics_code(scenario):
    before = cosim.load(scenario, in_process=True).provenance
    Path("number.txt").write_text("2")
    Path("score.py").write_text("def end(frame): return 2")
    now = cosim.load(scenario, in_process=True).provenance
    assert list(changes(before, now, False)) == [
        "the file or code rig.number.txt",
        "the file or code end",
    ]
    as_released = {kind: hashes for kind, hashes in before.items() if kind != "others"}
    assert not list(changes(as_released, now, False))
