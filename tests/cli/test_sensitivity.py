"""`--sensitivity` moves the line between normal and uncertain, and nothing else."""

import json

import pytest
from making import QUICK, altered, command

import foreread
from foreread.archive.phantom.archive import SHOWCASE

HIDDEN = "phantom-029"  # a test study with such an effusion


@pytest.fixture(scope="module")
def archive(phantom, tmp_path_factory):
    """Some of its effusions do not show in the images."""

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


@pytest.mark.parametrize("name", ["draft", "evaluate"])
def test_a_high_sensitivity_calls_fewer_sections_normal_and_states_the_same(
    name, once_wrong_model, phantom, tmp_path
):
    def sections(*options):
        drafts = tmp_path / f"{len(options)}.jsonl"
        if name == "evaluate":
            command(name, once_wrong_model, phantom, "--drafts", drafts, *options)
        else:
            study = phantom / "images" / SHOWCASE
            done = command(name, once_wrong_model, study, "--format=jsonl", *options)
            drafts.write_text(done.stdout, "utf-8")
        lines = drafts.read_text("utf-8").splitlines()
        return [section for line in lines for section in json.loads(line)["sections"]]

    pairs = list(zip(sections(), sections("--sensitivity", 1), strict=True))
    assert all(usual["statements"] == high["statements"] for usual, high in pairs)
    states = {(usual["state"], high["state"]) for usual, high in pairs if usual["images"]}
    assert {(usual, high) for usual, high in states if usual != high} == {("normal", "uncertain")}


@pytest.mark.parametrize(("name", "share"), [("draft", 95), ("evaluate", 0)])
def test_what_is_not_a_share_is_refused(trained, archive, name, share):
    done = command(name, trained, archive, "--sensitivity", share)
    assert (done.returncode, done.stdout) == (2, "")
    assert "such as 0.95" in done.stderr
