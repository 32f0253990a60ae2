"""Without the train extra, a model still drafts, and training says what to install."""

import json
import os
from pathlib import Path

import pytest
from making import command
from service import Service, scanned

from foreread.archive.phantom.archive import SHOWCASE

RELEASE = Path(__file__).parents[1] / "released" / "format-1"
# What only the extras other than review and evaluate install.
OPTIONAL = (
    *("torch", "transformers", "onnxscript", "timm"),
    *("accelerate", "llguidance", "openai", "peft", "torchvision", "ray"),
)
SCORING = ("nltk", "sklearn", "scipy")
# As if they were not installed. None in sys.modules would not do: SciPy takes it for the module.
HIDING = """
from importlib.machinery import PathFinder

find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {packages!r} else find(name, *rest)
"""


@pytest.fixture
def without(tmp_path_factory, monkeypatch):
    """Makes packages fail to import in every process that the test starts."""

    def block(*packages):
        folder = tmp_path_factory.mktemp("blocked")
        (folder / "sitecustomize.py").write_text(HIDING.format(packages=packages))
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)

    return block


def test_draft_needs_no_pytorch(without):
    without(*OPTIONAL, *SCORING)
    done = command("draft", RELEASE / "model", RELEASE / "studies" / SHOWCASE)
    assert done.returncode == 0 and "dilated" in done.stdout


def test_serve_needs_no_pytorch(without, tmp_path):
    without(*OPTIONAL, *SCORING)
    with Service(RELEASE / "model", tmp_path) as service:
        study = service.set_up().add(scanned(tmp_path, head=True))
        assert service.sign(service.complete(study)).json()["reports"]


def test_check_and_label_need_no_extra(without, phantom, tmp_path):
    without(*OPTIONAL, *SCORING)
    assert command("check", phantom).returncode == 0
    assert command("label", phantom, "-o", tmp_path, "--audit").returncode == 0
    done = command("evaluate", RELEASE / "model", phantom)
    assert done.returncode == 2 and done.stderr.endswith('pip install ".[evaluate]"\n')


def test_evaluate_needs_no_pytorch(without, phantom):
    without(*OPTIONAL)
    done = command("evaluate", RELEASE / "model", phantom, "--json")
    assert json.loads(done.stdout)["model"]["drafted"]["value"] > 0.5


@pytest.mark.parametrize(
    ("call", "missing", "extras"),
    [
        ("train ARCHIVE -o out", OPTIONAL, "train"),
        ("demo -o out", OPTIONAL, "train"),
        ("ablate ARCHIVE -o out", OPTIONAL, "train"),
        ("train ARCHIVE -o out --trunk timm/resnet18.a1_in1k", OPTIONAL, "train,timm"),
        ("train ARCHIVE -o out --trunk timm/resnet18.a1_in1k", ["timm"], "timm"),
        ("train ARCHIVE -o out --plan orm-rag-small", ["accelerate"], "llm"),
    ],
    ids=["train", "demo", "ablate", "timm and train", "timm", "tuning"],
)
def test_a_missing_extra_is_named_before_anything_is_written(
    without, phantom, tmp_path, monkeypatch, call, missing, extras
):
    without(*missing)
    monkeypatch.setenv("FOREREAD_CACHE", str(tmp_path / "cache"))
    done = command(*(phantom if word == "ARCHIVE" else word for word in call.split()), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.endswith(f'pip install ".[{extras}]"\n')
    assert not list(tmp_path.iterdir())
