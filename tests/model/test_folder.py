import hashlib
import json
import os
import pickle
import shutil
from pathlib import Path

import pytest
from making import command

import foreread
from foreread.archive.phantom.archive import SHOWCASE
from foreread.errors import ModelError, OutputError


@pytest.fixture
def copy(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "model")


def test_a_moved_model_drafts_with_no_cache_network_or_pytorch(model, copy, phantom, tmp_path):
    bare = {
        "FOREREAD_CACHE": str(tmp_path / "none"),
        "HF_HOME": str(tmp_path / "none"),
        "HF_HUB_OFFLINE": "1",
    }
    study = phantom / "images" / SHOWCASE
    done = command(
        "draft",
        copy,
        study,
        "--format",
        "jsonl",
        env=os.environ | bare | {"PYTHONPROFILEIMPORTTIME": "1"},
    )
    assert done.stdout.strip() == model.draft(study).to_json()
    assert " onnxruntime\n" in done.stderr
    assert not any(f" {name}\n" in done.stderr for name in ("torch", "ray", "openai", "fastapi"))
    assert not (tmp_path / "none").exists()


def test_it_is_private_stamped_and_says_what_it_holds(model_folder):
    assert all(path.stat().st_mode & 0o077 == 0 for path in (model_folder, *model_folder.iterdir()))
    assert json.loads((model_folder / "manifest.json").read_text())["format"] == 2
    card = (model_folder / "card.md").read_text("utf-8")
    assert all(
        part in card
        for part in ("patient data", "not a certified", "pericardial effusion", "cannot name")
    )
    assert foreread.Plan.read(model_folder / "plan.yaml") == foreread.Plan()


@pytest.mark.parametrize(
    "name", ["manifest.json", "model.json", "weights.safetensors", "trunk.onnx", "thumbnails.zip"]
)
@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])]
)
def test_damage_is_named(copy, name, damage):
    damage(copy / name)
    with pytest.raises(ModelError, match=name):
        foreread.load(copy)


def test_a_newer_format_asks_for_an_upgrade(copy):
    (copy / "manifest.json").write_text('{"format": 9, "foreread": "9.0"}')
    with pytest.raises(ModelError, match=r"newer foreread \(9.0\).*Upgrade"):
        foreread.load(copy)


@pytest.mark.parametrize("name", ["model.json", "weights.safetensors", "trunk.onnx"])
def test_loading_never_runs_code(copy, name):
    class Marker:
        def __reduce__(self):
            return Path.touch, (copy / "ran",)

    (copy / name).write_bytes(pickle.dumps(Marker()))
    manifest = json.loads((copy / "manifest.json").read_text())
    manifest["sha256"][name] = hashlib.sha256((copy / name).read_bytes()).hexdigest()
    (copy / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ModelError, match=name):
        foreread.load(copy)
    assert not (copy / "ran").exists()


@pytest.mark.parametrize(
    ("owner", "step", "calls"), [(os, "fsync", 2), (Path, "rename", 0), (Path, "rename", 1)]
)
def test_an_interrupted_save_leaves_the_earlier_model_whole(
    model, copy, monkeypatch, owner, step, calls
):
    original, count = getattr(owner, step), iter(range(99))

    def interrupted(*arguments):
        if next(count) == calls:
            raise KeyboardInterrupt
        return original(*arguments)

    monkeypatch.setattr(owner, step, interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.save(copy)
    assert [path.name for path in copy.parent.iterdir()] == ["model"]
    assert foreread.load(copy).state.cases == model.state.cases


def test_a_kill_between_the_two_renames_is_mended_on_loading(model, copy):
    copy.rename(copy.with_name(".model.previous"))
    assert foreread.load(copy).state.cases == model.state.cases


def test_the_owners_own_files_are_never_lost(model, copy, tmp_path):
    (copy / "notes.txt").write_text("mine")
    model.save(copy)
    assert (copy / "notes.txt").read_text() == "mine"
    with pytest.raises(OutputError, match="not a model folder"):
        model.save(tmp_path)
