"""What is damaged in the cache is made again."""

import shutil
from contextlib import closing
from types import SimpleNamespace

import pytest
from making import write_files

from foreread.errors import ModelError
from foreread.runtime.cache import KeyValueCache, check_room, keep_if_sound, seal
from foreread.vision.trunk.cache import cached_trunk

DAMAGE = {
    "cut": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: b"x" * len(data),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FOREREAD_CACHE", str(tmp_path))
    return tmp_path


@pytest.fixture(params=DAMAGE)
def damage(request):
    return lambda path: path.write_bytes(DAMAGE[request.param](path.read_bytes()))


def filled():
    with closing(KeyValueCache("kept")) as entries:
        for key in "abcd":
            entries.put(key, bytes(100_000))
    return entries.path


def test_a_damaged_trunk_is_exported_again(folder, damage, monkeypatch):
    exports = []
    monkeypatch.setattr("foreread.vision.trunk.backbone.Backbone", lambda *_: None)
    monkeypatch.setattr(
        "foreread.vision.trunk.export.export_trunk", lambda *_: exports.append(1) or b"graph"
    )
    assert [cached_trunk("any", 64, [1]) for _ in range(2)] == [b"graph"] * 2 and len(exports) == 1
    damage(next(folder.glob("trunk-*.onnx")))
    assert cached_trunk("any", 64, [1]) == b"graph"


def test_a_damaged_folder_is_deleted(folder, damage):
    (folder / "writer").mkdir()
    (folder / "writer" / "weights").write_bytes(b"weights")
    seal(folder / "writer")
    assert keep_if_sound(folder / "writer")
    damage(folder / "writer" / "weights")
    assert not keep_if_sound(folder / "writer") and not (folder / "writer").exists()


def test_tuning_resumes_from_the_last_sound_checkpoint(folder, damage):
    from foreread.runtime.trainer import _last_whole

    for step in (10, 20, 100):
        write_files(folder, {f"checkpoint-{step}/weights": "weights"})
        seal(folder / f"checkpoint-{step}")
    damage(folder / "checkpoint-100" / "weights")
    assert _last_whole(folder) == str(folder / "checkpoint-20")


def test_a_damaged_database_starts_afresh(damage):
    damage(filled())
    with closing(KeyValueCache("kept")) as entries:
        assert entries.get("a") is None
        entries.put("a", b"new")
        assert entries.get("a") == b"new"


def test_damage_that_shows_only_in_use_is_told_once():
    path = filled()
    whole = path.read_bytes()
    path.write_bytes(whole[:16384] + b"x" * (len(whole) - 16384))
    with closing(KeyValueCache("kept")) as entries:
        with pytest.raises(ModelError, match="damaged, and has been emptied"):
            entries.get("a")
        assert entries.get("a") is None


def test_a_small_disk_is_told_a_size_that_it_lacks(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=19_000_000))
    with pytest.raises(ModelError, match=r"needs 20.0 MB free in .*, which has 19.0 MB"):
        check_room(18_000_000, "Encoding")
