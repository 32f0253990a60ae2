"""What an archive lacks is said before training."""

import pytest
from making import QUICK, altered, labelled

import foreread

EFFUSION, CLEAR = "There is a pleural effusion.", "No pleural effusion."


def problems(counts):
    return [str(problem) for problem in labelled(counts).problems]


def test_an_archive_with_both_kinds_lacks_nothing():
    assert problems({EFFUSION: 10, CLEAR: 10}) == []


def test_too_few_abnormal_patients_are_counted():
    [problem] = problems({EFFUSION: 3, CLEAR: 20})
    assert "too few abnormal" in problem and "takes 5" in problem and "has 3" in problem


def test_many_abnormal_patients_with_no_common_finding_are_not_too_few():
    rare = ("pleural effusion", "nodule", "pneumothorax", "fracture")
    [problem] = problems({f"There is a {name}.": 3 for name in rare} | {CLEAR: 20})
    assert "12 patients have an abnormality" in problem and "too few" not in problem


def test_only_the_section_with_no_normal_study_is_named():
    liver = "Liver: There is a cyst.\nKidneys: "
    [problem] = problems({f"{liver}There is a stone.": 10, f"{liver}No stone.": 10})
    assert problem.startswith("section 'Liver'") and "cannot tell normal images" in problem


@pytest.mark.slow
def test_check_and_train_warn_of_an_archive_with_no_normal_study(phantom, tmp_path, caplog):
    archive = altered(phantom, tmp_path, lambda row: row | {"report": EFFUSION}, None)
    assert "cannot tell normal images" in str(foreread.check(archive))
    foreread.train(archive, plan=QUICK)
    assert "cannot tell normal images" in caplog.text
