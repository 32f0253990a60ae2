"""A file is replaced only if foreread wrote it, from the same input, and it is unedited."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from foreread.errors import InTheWayError, OutputError
from foreread.runtime.outputs import Output, check_outputs, write_outputs


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("FOREREAD_STATE", str(tmp_path / "state"))
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "Quazor.txt"


def write(path, content, sources="", overwrite=False, **fields):
    write_outputs({Output(path, frozenset(sources), **fields): content}, overwrite)


def test_its_own_file_is_replaced_until_it_is_edited(path):
    write(path, b"one")
    write(path, b"two")
    assert path.read_bytes() == b"two"
    path.write_bytes(b"mine")
    with pytest.raises(InTheWayError, match=r"Quazor.txt was edited.*--overwrite"):
        write(path, b"three")
    assert path.read_bytes() == b"mine"
    write(path, b"three", overwrite=True)
    write(path, b"four")
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize(
    ("then", "now", "replaced"),
    [
        *(("ab", now, True) for now in ("ab", "abc", "a")),
        *(("ab", now, False) for now in ("cd", "ac", "")),
        ("", "ab", True),
    ],
)
def test_only_the_same_input_replaces_a_file(path, then, now, replaced):
    write(path, b"same", then)
    if replaced:
        write(path, b"same", now)
    else:
        with pytest.raises(InTheWayError, match="other input"):
            write(path, b"same", now)


def test_one_file_in_the_way_stops_them_all(path):
    path.write_bytes(b"mine")
    with pytest.raises(InTheWayError, match="no record"):
        write_outputs({Output(path.with_name("a")): b"a", Output(path): b"b"}, False)
    assert os.listdir(path.parent) == [path.name]


def test_an_unrecorded_file_passes_only_if_nothing_would_be_lost(path):
    path.write_bytes(b"Draft: normal, and more")
    with pytest.raises(InTheWayError):
        check_outputs([Output(path, mark="Report:")], False)
    check_outputs([Output(path, mark="Draft:")], False)
    with pytest.raises(InTheWayError):
        write(path, b"Draft: normal", mark="Draft:")
    write(path, b"Draft: normal, and more", mark="Draft:")
    path.with_name("empty").touch()
    write(path.with_name("empty"), b"text")


def test_a_link_stands_for_its_target(path, tmp_path):
    target = tmp_path / "target"
    path.symlink_to(target)
    with pytest.raises(InTheWayError):
        write(path, b"one")
    assert not target.exists()
    target.write_bytes(b"mine")
    with pytest.raises(InTheWayError):
        write(path, b"one")
    write(target, b"one", overwrite=True)
    write(path, b"two")
    assert path.is_symlink() and target.read_bytes() == b"two"


def test_a_pipe_is_written_to_and_stays_a_pipe(path):
    os.mkfifo(path)
    with ThreadPoolExecutor() as pool:
        read = pool.submit(path.read_bytes)
        write(path, b"text")
    assert read.result() == b"text" and path.is_fifo()


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["a", "A"], "two outputs"), (["."], "is a folder"), (["Quazor.txt/a"], "not a writable")],
)
def test_what_no_option_can_mend_is_refused_early(path, names, cause):
    path.touch()
    with pytest.raises(OutputError, match=cause):
        check_outputs([Output(path.parent / name) for name in names], True)


def test_permissions_are_private_on_request_and_then_the_users(path):
    write(path, b"one", private=True)
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o640)
    write(path, b"two", private=True)
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(("step", "left"), [("os.fsync", b"one"), ("os.unlink", b"two")])
def test_a_killed_write_leaves_a_whole_file_that_is_still_known(path, step, left):
    write(path, b"one")
    script = f"""
import os, pathlib, sys
from foreread.runtime.outputs import Output, write_outputs
path, step = pathlib.Path(sys.argv[1]), {step}
{step} = lambda *a: os.kill(os.getpid(), 9) if path.read_bytes() == {left} else step(*a)
write_outputs({{Output(path): b"two"}}, False)
"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() == left and len(os.listdir(path.parent)) > 1
    write(path, b"three")
    assert os.listdir(path.parent) == [path.name]


def test_of_rivals_for_one_name_exactly_one_wins(path):
    with ThreadPoolExecutor(8) as pool:
        tries = {n: pool.submit(write, path, n.encode(), n) for n in "abcdefgh"}
    assert [n for n in tries if not tries[n].exception()] == [path.read_text()]


def test_the_record_holds_no_name_text_or_source_and_outlives_the_cache(
    path, tmp_path, monkeypatch
):
    write_outputs({Output(path, frozenset({"abcdef012345"})): b"Vexplo"}, False)
    kept = b"".join(map(Path.read_bytes, (tmp_path / "state").iterdir()))
    assert kept and not any(secret in kept for secret in (b"Quazor", b"Vexplo", b"abcdef012345"))
    monkeypatch.setenv("FOREREAD_CACHE", str(tmp_path / "new"))
    write_outputs({Output(path, frozenset({"abcdef012345"})): b"other"}, False)


def test_without_a_record_files_are_written_and_then_kept(path, tmp_path, caplog):
    write(path, b"one")
    shutil.rmtree(tmp_path / "state")
    (tmp_path / "state").touch()
    write(path, b"one")
    assert "FOREREAD_STATE" in caplog.text
    with pytest.raises(InTheWayError):
        write(path, b"two")
