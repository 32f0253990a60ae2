"""A clinic's own normal text."""

import pytest
from making import QUICK, labelled, save_picture, scan

import foreread
from foreread.errors import SettingsError
from foreread.training.own_template import read_template, template_text

TEMPLATE = """Head: Normal calvarium. The lateral ventricles are not dilated, 6 mm.
Heart: The four-chamber view is normal. There is no pericardial effusion.
Impression: Normal anatomy scan.
"""


@pytest.mark.slow
def test_drafts_start_from_it_and_findings_replace_what_they_contradict(phantom, tmp_path):
    (tmp_path / "normal.txt").write_text(TEMPLATE, encoding="utf-16")
    foreread.train(phantom, tmp_path / "model", plan=QUICK, template=tmp_path / "normal.txt")
    model = foreread.load(tmp_path / "model")
    for organ in ("head", "heart", "limbs"):
        save_picture(tmp_path / "study" / f"{organ}.png", scan(organ, False, 520))
    head, heart, limbs, impression = model.draft(tmp_path / "study", notes="normal").sections
    assert head.text == "Normal calvarium. The lateral ventricles are not dilated, [measurement]."
    assert (impression.text, "ormal" in limbs.text) == ("Normal anatomy scan.", True)
    heart = model.draft(tmp_path / "study", notes="pericardial effusion").sections[1]
    assert "The four-chamber view is normal." in heart.text
    assert "a pericardial effusion" in heart.text.lower() and "no peri" not in heart.text


@pytest.mark.parametrize(
    "text, cause",
    [
        ("Liver: Fatty liver.", "so it is not a normal text"),
        ("肝脏大小正常。", "not in English"),
        ("All is well.", "under no section"),
    ],
)
def test_a_template_that_cannot_be_used_is_refused_with_the_cause(text, cause):
    archive = labelled({"Liver: Normal.\nSpleen: Normal.": 20, "Liver: Fatty liver.": 8})
    with pytest.raises(SettingsError, match=cause):
        read_template(text, archive.layout, archive.taxonomy)


def test_a_missing_or_empty_file_is_named(tmp_path):
    (tmp_path / "empty.txt").write_text(" \n")
    for name in ("empty.txt", "missing.txt"):
        with pytest.raises(SettingsError, match=name):
            template_text(tmp_path / name)
