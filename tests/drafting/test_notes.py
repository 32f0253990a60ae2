"""A clinician's few words, as a full report."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import command, save_picture, scan
from wording import CHEST, THYROID

import foreread


@pytest.mark.parametrize(
    "notes",
    [
        "L nodule 8 mm",
        "left lung nodule, 8 mm",
        "8 mm Lt nodule.",
        "Nodule (left) 8 mm",
        "l NODULE 8 mm",
    ],
)
def test_a_finding_comes_back_in_the_clinics_style_with_its_side_and_size(notes):
    section = CHEST.section(notes=notes)
    assert section.text == "The heart is normal. An 8 mm nodule in the left lung. No effusion."
    statement = section.statements[1]
    assert (statement.source, statement.probability) == ("clinician", 1)
    assert [(slot.value, slot.source) for slot in statement.slots] == [
        ("8 mm", "clinician"),
        ("left", "clinician"),
    ]


def test_notes_overrule_the_images():
    seen = ["nodule", "nodule, right"]
    assert "nodule in the left lung" in CHEST.text(seen, "L nodule")
    assert "right" not in CHEST.text(seen, "L nodule")
    for notes in ("no nodule", "normal", "NAD"):
        assert CHEST.text(seen, notes) == CHEST.text()


def test_what_the_notes_leave_out_is_stated_only_if_the_images_are_sure_of_it():
    assert "enlarged" in CHEST.text({"heart enlarged": 0.95}, "L nodule")
    doubted = CHEST.section({"heart enlarged": 0.6}, "L nodule")
    assert "enlarged" not in doubted.text
    assert doubted.suggestions[0].name == "heart enlarged"


@pytest.mark.parametrize("notes", ["R ptx", "R pneumoth", "right pneumothorax"])
def test_shorthand_is_read_by_the_archives_own_findings(notes):
    assert "Right pneumothorax." in CHEST.text(notes=notes)


def test_two_lesions_keep_their_own_sides_and_sizes():
    text = CHEST.text(notes="L nodule 4 mm; R nodule 1.2 cm")
    assert "4 mm nodule in the left lung" in text and "1.2 cm nodule in the right lung" in text
    text = THYROID.text(notes="L 低回声结节 5mm；右叶无回声结节1.2cm")
    assert "左叶可见低回声结节，大小约5mm" in text and "右叶可见无回声结节，大小约1.2cm" in text


def test_a_doubt_stays_a_doubt():
    assert "ossible" in CHEST.text(notes="?L nodule")
    assert "robable" in CHEST.text(notes="probable L nodule")


def test_words_that_are_not_understood_are_kept_and_nothing_contradicts_them():
    assert CHEST.text(notes="xanthoma") == "[xanthoma]"
    text = CHEST.text(notes="lung abscess")
    assert "[lung abscess]" in text and "clear" not in text and "heart is normal" in text
    text = THYROID.text(notes="右叶结节，包膜外侵犯")
    assert "[包膜外侵犯]" in text and "边界清晰" not in text


@given(
    st.lists(
        st.sampled_from(["L nodule", "no effusion", "quokka", "zebra sign", "7 mm", "heart ok"]),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from([", ", "; ", "\n", " "]),
)
def test_no_unknown_word_is_ever_dropped(parts, joint):
    text = CHEST.text(notes=joint.join(parts))
    kept = " ".join(re.findall(r"\[([^]]*)\]", text))
    assert all(word in kept for word in ("quokka", "zebra") if word in joint.join(parts))


@given(st.text(max_size=60))
def test_any_text_gives_a_section(notes):
    assert CHEST.text(notes=notes) and THYROID.text(notes=notes)


def test_notes_reach_the_draft_and_its_impression_through_python_and_the_command(
    model, model_folder, tmp_path
):
    study = tmp_path / "study"
    for organ in ("head", "heart"):
        save_picture(study / f"{organ}.png", scan(organ, False, 510))
    notes = "pericardial effusion 6 mm; duplex kidney"
    draft = model.draft(study, notes=notes)
    head, heart, *_, impression = draft.sections
    assert (head.state, heart.state) == ("normal", "abnormal")
    assert "pericardial effusion" in heart.text and "6 mm" in heart.text
    assert impression.text == "[check] Pericardial effusion, 6 mm. [duplex kidney]"
    done = command("draft", model_folder, study, "--notes", notes, "--format", "jsonl")
    assert json.loads(done.stdout)["text"] == draft.text


def test_notes_are_about_one_study_and_of_a_bounded_length(model, model_folder, tmp_path):
    paths = [save_picture(tmp_path / f"{n}.png", scan("head", False, n)) for n in (511, 512)]
    done = command("draft", model_folder, *paths, "--notes", "normal")
    assert done.returncode == 2 and "one study" in done.stderr and not done.stdout
    for notes, cause in (("x" * 1_000_000, "limit"), (["nodule"], "one text")):
        with pytest.raises(foreread.ForereadError, match=cause):
            model.draft(paths[0], notes=notes)
