"""What the scripts ask for. Every program that they would run is a stand-in that takes notes."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[1] / "scripts"
CPU_INDEX = "--index-url https://download.pytorch.org/whl/cpu"


@pytest.fixture
def calls(tmp_path):
    def run(script, *arguments, system="Linux", card=False, torch=False, index=True):
        shutil.copytree(SCRIPTS, tmp_path / "scripts")
        note = f'echo "$(basename "$0") $*" >> "{tmp_path}/calls"'
        python = f"""{note}
            case "$*" in
              *"show torch"*) exit {int(not torch)};;
              *--index-url*) exit {int(not index)};;
            esac"""
        for name, body in {
            ".venv/bin/python": python,
            ".venv/bin/foreread": note,
            "scripts/programs": "",
            "bin/nvidia-smi": f"exit {int(not card)}",
            "bin/uname": f"echo {system}",
        }.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o700)
        path = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
        subprocess.run([tmp_path / "scripts" / script, *arguments], env=path, check=True)
        return (tmp_path / "calls").read_text().splitlines()

    return run


@pytest.mark.parametrize("index", [True, False], ids=["reached", "not reached"])
def test_the_demo_tries_the_cpu_build_once_and_goes_on(calls, index):
    *_, cpu_build, install, demo = calls("demo", "--serve", index=index)
    assert CPU_INDEX in cpu_build and "--retries 0" in cpu_build
    assert install.endswith(".[train,review]") and demo == "foreread demo --serve"


@pytest.mark.parametrize(
    "machine", [{"card": True}, {"system": "Darwin"}, {"torch": True}], ids=str
)
def test_the_demo_leaves_the_cpu_index_alone_where_it_would_not_help(calls, machine):
    assert not any(CPU_INDEX in call for call in calls("demo", **machine))


def test_the_quick_tier_leaves_out_slow_tests_and_never_uses_the_cpu_index(calls):
    install, tests = calls("test", "--quick", "-x")
    assert install.endswith(".[dev]") and "--index-url" not in install
    assert tests.endswith("-m not slow -x")
