"""The unzip cache, and archives that are damaged or hostile."""

import os
import random
import shutil
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from specimens import specimen

from cosim import InputError, fmi
from cosim.fmi import archive


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("COSIM_CACHE", str(folder))
    return archive._root(str(folder))


def test_the_cache_is_keyed_by_content(tmp_path):
    path = tmp_path / "plant.fmu"
    shutil.copy(specimen("lag"), path)
    assert archive.unpack(path) == archive.unpack(specimen("lag"))
    stamp = path.stat().st_mtime_ns
    shutil.copy(specimen("gain"), path)
    os.utime(path, ns=(stamp, stamp))
    assert fmi.describe(path).model_name == "gain"


def test_parallel_users_all_get_the_whole_entry(cache):
    path = specimen("lag", files={f"resources/{n}.txt": "x" for n in range(100)})
    with ThreadPoolExecutor(6) as pool:
        counts = pool.map(lambda _: len(list(archive.unpack(path).glob("resources/*"))), range(6))
    assert list(counts) == [100] * 6
    assert len(list(cache.iterdir())) == 1


def test_the_oldest_entries_go_but_none_in_use(cache, monkeypatch):
    def add(number, hours_ago):
        folder = archive.unpack(specimen("lag", files={"resources/a": str(number) * 1_000_000}))
        os.utime(folder / archive.SIZE_NOTE, (time.time() - 3600 * hours_ago,) * 2)
        return folder

    oldest, old, recent = add(1, 9), add(2, 8), add(3, 0)
    abandoned = cache / "draft-of-a-killed-process"
    abandoned.mkdir()
    os.utime(abandoned, (0, 0))
    monkeypatch.setattr(archive, "CACHE_BYTES", 3_500_000)
    fourth = add(4, 0)
    assert set(cache.iterdir()) == {old, recent, fourth}
    monkeypatch.setattr(archive, "CACHE_BYTES", 0)
    assert {add(1, 0), recent, fourth} == set(cache.iterdir()) == {oldest, recent, fourth}


def test_a_deleted_cache_is_made_again(cache, drive):
    path = specimen("gain")
    before = drive(path, ["y"], inputs={"u": 2})
    shutil.rmtree(cache)
    assert drive(path, ["y"], inputs={"u": 2}) == before


def test_execute_bits_and_backslashes(tmp_path):
    path = shutil.copy(specimen("lag"), tmp_path / "plant.fmu")
    with zipfile.ZipFile(path, "a") as contents:
        member = zipfile.ZipInfo("resources\\bin\\solver")
        member.external_attr = 0o100755 << 16
        contents.writestr(member, "")
    assert os.access(archive.unpack(path) / "resources" / "bin" / "solver", os.X_OK)


@pytest.mark.parametrize("name", ["../out", "a/../../out", "..\\out", "{tmp}/out", "C:/out"])
def test_a_path_that_leaves_the_folder_is_refused(tmp_path, cache, name):
    path = shutil.copy(specimen("lag"), tmp_path / "plant.fmu")
    with zipfile.ZipFile(path, "a") as contents:
        contents.writestr(name.format(tmp=tmp_path), "")
    with pytest.raises(InputError, match="outside its folder"):
        fmi.describe(path)
    assert list(tmp_path.iterdir()) == [path]
    assert not list(cache.parent.rglob("out"))


@pytest.mark.parametrize("size", [2**30, 2**40])
def test_an_absurd_size_is_refused_before_anything_is_unzipped(tmp_path, cache, size):
    path = shutil.copy(specimen("lag"), tmp_path / "plant.fmu")
    with zipfile.ZipFile(path, "a") as contents:
        contents.writestr("resources/zeros", "")
        contents.getinfo("resources/zeros").file_size = size
    with pytest.raises(InputError, match=r"would unzip to [\d,]+ MiB; the limit"):
        fmi.describe(path)
    assert not any(cache.glob("*"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not an FMU, or is damaged"),
        (b"<html>Sign in</html>", "not an FMU, or is damaged"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"PK\x05\x06" + bytes(18), "has no modelDescription.xml"),
    ],
)
def test_other_files_are_refused(tmp_path, content, cause):
    (tmp_path / "plant.fmu").write_bytes(content)
    with pytest.raises(InputError, match=f"plant.fmu: .*{cause}"):
        fmi.describe(tmp_path / "plant.fmu")


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path, cause in [
        (tmp_path / "none.fmu", "No such file|not found|cannot find"),
        (tmp_path, "directory|denied"),
    ]:
        with pytest.raises(InputError, match=cause):
            fmi.describe(path)


def test_any_damage_gives_a_refusal_or_the_same_description(tmp_path, cache):
    sound = specimen("lag", binary=False)
    expected, whole, chance = fmi.describe(sound), sound.read_bytes(), random.Random(1)
    refused = 0
    for number in range(600):
        at = chance.randrange(len(whole))
        flipped = whole[:at] + bytes([chance.randrange(256)]) + whole[at + 1 :]
        path = tmp_path / f"{number}.fmu"
        path.write_bytes(chance.choice([flipped, flipped, whole[:at], whole[at:]]))
        try:
            assert fmi.describe(path) == expected
        except InputError:
            refused += 1
    assert refused > 400
    assert not list(cache.glob("draft*"))
