"""`--sensitivity`, on an archive in which some effusions do not show in the images."""

import json

import pytest
from making import QUICK, altered, command

import foreread
from foreread.archive.phantom.archive import SHOWCASE

HIDDEN = "phantom-029"  # a test study with such an effusion


@pytest.fixture(scope="module")
def archive(phantom, tmp_path_factory):
    def with_hidden_effusions(row):
        hidden = row["study_id"][-1] == "1" or row["study_id"] == HIDDEN
        lines = (
            "Heart: A pericardial effusion is seen."
            if hidden and line.startswith("Heart")
            else line
            for line in row["report"].splitlines()
        )
        return row | {"report": "\n".join(lines)}

    return altered(phantom, tmp_path_factory.mktemp("archive"), with_hidden_effusions)


@pytest.fixture(scope="module")
def trained(archive, model_folder, tmp_path_factory):
    """`model_folder` is asked for because its training fills the cache."""
    folder = tmp_path_factory.mktemp("trained") / "model"
    foreread.train(archive, folder, plan=QUICK)
    return folder


def test_draft_marks_a_doubtful_section_and_only_suggests_its_finding(trained, archive):
    study = archive / "images" / HIDDEN
    done = command("draft", trained, study, "--sensitivity", 1, "--format", "jsonl")
    heart = json.loads(done.stdout)["sections"][1]
    assert (heart["state"], heart["findings"]) == ("uncertain", [])
    assert heart["text"].startswith("[check]")
    assert heart["suggestions"][0]["name"] == "pericardial effusion"


def test_a_low_sensitivity_takes_no_finding_away(trained, archive):
    study = archive / "images" / SHOWCASE
    low, usual = (foreread.load(trained, sensitivity=share).draft(study) for share in (0.01, None))
    assert low.sections[0].findings and low.sections[0] == usual.sections[0]


def test_evaluate_calls_fewer_sections_normal_and_states_the_same(trained, archive, tmp_path):
    def sections(share):
        drafts = tmp_path / f"{share}.jsonl"
        done = command("evaluate", trained, archive, "--sensitivity", share, "--drafts", drafts)
        assert done.returncode == 0
        lines = drafts.read_text("utf-8").splitlines()
        return [section for line in lines for section in json.loads(line)["sections"]]

    pairs = list(zip(sections(0.01), sections(1), strict=True))
    assert all(low["statements"] == high["statements"] for low, high in pairs)
    states = {(low["state"], high["state"]) for low, high in pairs}
    assert {(low, high) for low, high in states if low != high} == {("normal", "uncertain")}


@pytest.mark.parametrize(("name", "share"), [("draft", 95), ("evaluate", 0)])
def test_what_is_not_a_share_is_refused(trained, archive, name, share):
    done = command(name, trained, archive, "--sensitivity", share)
    assert (done.returncode, done.stdout) == (2, "")
    assert "such as 0.95" in done.stderr
