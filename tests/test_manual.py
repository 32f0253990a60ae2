"""The manual's Python examples run as they are printed, each page's in one folder."""

import re
import shutil
from pathlib import Path

import pytest

from foreread.archive.phantom.archive import SHOWCASE

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"(?ms)^```python\n(.*?)^```$")
PAGES = [
    path
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if EXAMPLE.search(path.read_text("utf-8"))
]


def test_the_examples_are_found():
    assert ROOT / "docs" / "commands.md" in PAGES


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
@pytest.mark.usefixtures("model_folder")  # whose training fills the cache
@pytest.mark.slow
def test_a_pages_examples_run(path, phantom, tmp_path, monkeypatch, capsys):
    (tmp_path / "archive").symlink_to(phantom)
    shutil.copytree(phantom / "images" / SHOWCASE, tmp_path / "new" / "study-17")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in EXAMPLE.findall(path.read_text("utf-8")):
        exec(compile(example, path.name, "exec"), names)
    if path.name == "commands.md":
        assert "ventricles are dilated" in capsys.readouterr().out
