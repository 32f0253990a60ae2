"""The Python API takes an argument in any form that has one meaning, and names any other."""

from pathlib import Path

import pytest

import foreread

RELEASE = Path(__file__).parent / "released" / "format-1"
STUDY = RELEASE / "studies" / "phantom-009"


@pytest.fixture(scope="module")
def small():
    return foreread.load(RELEASE / "model")


@pytest.mark.parametrize("paths", [str(STUDY), STUDY, [STUDY]], ids=["str", "Path", "list"])
def test_one_path_is_one_study(small, paths):
    assert [draft.study_id for draft in small.draft_all(paths)] == [STUDY.name]


def test_one_name_is_one_table(phantom, tmp_path):
    with pytest.raises(foreread.ForereadError, match="no table or row 'nothing'"):
        foreread.ablate(phantom, tmp_path, only="nothing")


def test_a_plan_or_a_taxonomy_may_be_a_mapping(phantom):
    assert not foreread.label(phantom, plan={"min_patients": 30}).taxonomy.findings
    cyst = {"name": "fluid", "section": "Heart", "terms": ["pericardial effusion"]}
    labelling = foreread.label(phantom, taxonomy={"language": "en", "findings": [cyst]})
    assert "fluid" in {label for _, _, label in labelling.rows()}


@pytest.mark.parametrize("call", ["label", "train", "ablate"])
@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"plan": {"sede": 1}}, "The plan: sede"),
        ({"plan": 3}, "plan must be a path"),
        ({"taxonomy": {}}, "The taxonomy: language"),
        ({"taxonomy": foreread.Plan()}, "taxonomy must be a path"),
        ({"columns": "report=Text"}, "one header for each field"),
        ({"columns": {"report": ["a", "b"]}}, "one header for each field"),
    ],
)
def test_a_wrong_setting_is_named_before_the_archive_is_read(call, given, cause, tmp_path):
    output = [] if call == "label" else [tmp_path / "out"]
    with pytest.raises(foreread.ForereadError, match=cause):
        getattr(foreread, call)("no-archive", *output, **given)


def test_several_where_one_is_taken_are_named(small):
    with pytest.raises(foreread.ForereadError, match="draft_all"):
        small.draft([STUDY, STUDY])
    with pytest.raises(foreread.ForereadError, match="one column"):
        foreread.evaluate(small, "no-archive", by=["site", "scanner"])
