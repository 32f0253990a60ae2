"""No hidden copy of a model outlives the next save, load or forget."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from making import command

import foreread

RELEASED = Path(__file__).parents[1] / "released" / "format-1" / "model"
# A save that says when it has come to a step, and waits there for a line.
PAUSING = """
import os, pathlib, shutil, sys
import foreread
model, step, calls = foreread.load(sys.argv[1]), {step}, iter(range(999))
def paused(*arguments, **options):
    if next(calls) == {calls}:
        print(flush=True)
        input()
    return step(*arguments, **options)
{step} = paused
model.save(sys.argv[1])
"""
STEPS = {
    "writing": ("os.fsync", 2),
    "between the renames": ("pathlib.Path.rename", 1),
    "moving the user's files": ("pathlib.Path.rename", 2),
    "deleting the old model": ("shutil.rmtree", 0),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FOREREAD_CACHE", str(tmp_path / "cache"))
    folder = shutil.copytree(RELEASED, tmp_path / "models" / "model")
    (folder / "notes.txt").write_text("mine")
    return folder


@contextmanager
def saving(folder, stage):
    step, calls = STEPS[stage]
    call = [sys.executable, "-c", PAUSING.format(step=step, calls=calls), folder]
    with subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as save:
        assert save.stdout.readline()
        yield save


def kill_a_save(folder, stage):
    with saving(folder, stage) as save:
        save.send_signal(signal.SIGKILL)
    assert list(folder.parent.glob(".*/**/model.json"))


def is_tidy(folder):
    return os.listdir(folder.parent) == ["model"] and (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("stage", STEPS)
def test_loading_clears_up_after_a_kill(folder, stage):
    kill_a_save(folder, stage)
    assert foreread.load(folder).state.cases
    assert is_tidy(folder)


def test_saving_clears_up_after_a_kill(folder):
    kill_a_save(folder, "moving the user's files")
    foreread.load(RELEASED).save(folder)
    assert is_tidy(folder)


def test_a_forgotten_patient_is_in_no_copy(folder):
    kill_a_save(folder, "writing")
    assert command("forget", "phantom-000", "--model", folder).returncode == 0
    assert is_tidy(folder)
    assert not any(b"phantom-000" in file.read_bytes() for file in folder.iterdir())


@pytest.mark.parametrize("stage", ["writing", "between the renames"])
def test_a_running_save_is_not_harmed(folder, stage):
    with ThreadPoolExecutor() as pool, saving(folder, stage) as save:
        others = [pool.submit(foreread.load, folder)]
        if stage == "writing":
            others[0].result()
        others.append(pool.submit(foreread.load(RELEASED).save, folder))
        with pytest.raises(TimeoutError):
            others[1].result(timeout=0.5)
        save.communicate(b"\n")
    assert save.returncode == 0 and not any(other.exception() for other in others)
    assert is_tidy(folder)


def test_a_copy_that_the_first_release_left_goes_and_lookalikes_stay(folder):
    shutil.copytree(RELEASED, folder.with_name(".model-k3x_9abc") / "model")
    others = [".model-20240101", ".model-b-k3x_9abc/model", ".model-original/model/mine"]
    for name in others:
        shutil.copytree(RELEASED, folder.parent / name)
    foreread.load(folder)
    assert {*os.listdir(folder.parent)} == {"model", *(name.split("/")[0] for name in others)}
