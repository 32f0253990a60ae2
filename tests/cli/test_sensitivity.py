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


def test_draft_states_a_doubtful_finding_and_marks_it(trained, archive):
    study = archive / "images" / HIDDEN
    usual = foreread.load(trained).draft(study)
    done = command("draft", trained, study, "--sensitivity", 1, "--format", "jsonl")
    heart = json.loads(done.stdout)["sections"][1]
    assert not usual.sections[1].findings
    assert [finding["name"] for finding in heart["findings"]] == ["pericardial effusion"]
    assert heart["text"].startswith("[check]")


def test_a_low_sensitivity_takes_no_finding_away(trained, archive):
    study = archive / "images" / SHOWCASE
    low, usual = (foreread.load(trained, sensitivity=share).draft(study) for share in (0.01, None))
    assert low.sections[0].findings and low == usual


def test_evaluate_scores_more_abnormal_sections_caught_and_more_false_alarms(trained, archive):
    usual = foreread.evaluate(trained, archive).model
    done = command("evaluate", trained, archive, "--sensitivity", 1, "--json")
    raised = json.loads(done.stdout)["model"]
    assert raised["abnormal_accuracy/Heart"]["value"] > usual["abnormal_accuracy/Heart"].value
    assert raised["normal_accuracy/Heart"]["value"] < usual["normal_accuracy/Heart"].value


@pytest.mark.parametrize(("name", "share"), [("draft", 95), ("evaluate", 0)])
def test_what_is_not_a_share_is_refused(trained, archive, name, share):
    done = command(name, trained, archive, "--sensitivity", share)
    assert (done.returncode, done.stdout) == (2, "")
    assert "such as 0.95" in done.stderr
