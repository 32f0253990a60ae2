"""What a section says, given its probabilities."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wording import CHEST, THYROID, Clinic

from foreread.language.privacy.blanks import BLANK
from foreread.writing.verifier import Verifier

NODULE, HYPOECHOIC, ILL_DEFINED = "甲状腺结节", "甲状腺低回声结节", "甲状腺边界欠清晰"


def finding(section):
    [statement] = [s for s in section.statements if s.kind == "finding"]
    return statement


def test_a_normal_section_is_the_archives_own_normal_wording():
    section = CHEST.section()
    assert section.text == "The heart is normal. The lungs are clear. No effusion."
    assert [(s.kind, s.source) for s in section.statements] == [("normal", "images")] * 3


def test_a_finding_replaces_what_it_contradicts_and_has_its_slots_and_its_cases():
    section = CHEST.section({"nodule": 0.9, "nodule, right": 0.88, "nodule, left": 0.01})
    assert section.text == (
        "The heart is normal. A [measurement] nodule in the right lung. No effusion."
    )
    statement = finding(section)
    assert (statement.probability, statement.findings) == (0.9, ("nodule", "nodule, right"))
    size, side = statement.slots
    assert (size.kind, size.value, side.kind, side.value) == ("measurement", None, "side", "right")
    assert side.probability > 0.9 and side.source == "images"
    assert all("nodule" in CHEST.texts[case].text for case in statement.cases) and statement.cases


@pytest.mark.parametrize("left, right", [(0.5, 0.5), (0.3, 0.6), (0.01, 0.01)])
def test_a_side_that_is_not_sure_is_a_blank_with_its_choices(left, right):
    statement = finding(
        CHEST.section({"nodule": 0.9, "nodule, left": left, "nodule, right": right})
    )
    assert "nodule in the [side] lung" in statement.text
    assert statement.findings == ("nodule",)
    assert {choice.value for choice in statement.slots[1].choices} >= {"left", "right"}


def test_a_finding_that_is_less_likely_than_not_is_only_suggested():
    section = CHEST.section({"nodule": 0.45, "effusion": 0.2})
    assert section.text == CHEST.text()
    assert [(s.name, s.probability) for s in section.suggestions] == [
        ("nodule", 0.45),
        ("effusion", 0.2),
    ]
    assert section.suggestions[0].text == "A [measurement] nodule in the [side] lung."


def test_a_suggested_side_does_not_bring_the_other_with_it():
    clinic = Clinic({"Normal.": 30, "Bilateral edema.": 30, "Left edema.": 5, "Right edema.": 5})
    section = clinic.section({"edema": 0.99, "edema, left": 0.85, "edema, right": 0.84})
    assert section.text == "[side] edema."
    assert [suggestion.text for suggestion in section.suggestions] == [
        "Left edema.",
        "Right edema.",
    ]


def test_a_side_is_left_open_only_where_either_would_be_grammatical():
    clinic = Clinic({"Normal.": 30, "Both kidneys are dilated.": 20, "Left kidney is dilated.": 6})
    assert clinic.text(clinic.taxonomy.diseases("")[:1]) == "[side] kidney is dilated."


def test_findings_that_no_report_had_together_are_joined_without_contradiction():
    text = CHEST.text(["nodule", "nodule, left", "heart enlarged", "effusion"]).lower()
    assert all(part in text for part in ("heart is enlarged", "nodule in the left", "effusion"))
    assert not any(part in text for part in ("normal", "clear", "no effusion", "prior", "small"))


def test_normal_wording_about_several_organs_gives_way_to_a_finding_in_any():
    clinic = Clinic(
        {
            "The heart and mediastinum are normal. The lungs are clear.": 8,
            "Cardiomegaly.": 5,
            "Normal.": 90,
        }
    )
    assert clinic.text(["cardiomegaly"]) == "Cardiomegaly."


@pytest.mark.parametrize(
    "unusual, word",
    [
        ("Old opacity in the left lung.", "old"),
        ("Left perihilar opacity.", "perihilar"),
        ("Left streaky opacity.", "streaky"),
        ("Biapical opacity.", "apical"),
        ("Left greater than right opacity.", "greater"),
    ],
)
def test_what_is_true_of_some_patients_only_is_not_borrowed(unusual, word):
    clinic = Clinic(
        {"Normal.": 30, unusual: 2, "Opacity in the left lung.": 8, "Right lung opacity.": 8}
    )
    for sides in ([], ["left"], ["left", "right"]):
        text = clinic.text(["lung opacity", *(f"lung opacity, {side}" for side in sides)]).lower()
        assert "opacity" in text and word not in text


def test_a_finding_that_was_only_ever_compared_is_written_by_name():
    assert "Scarring." in CHEST.text(["scarring"])
    assert "table" not in CHEST.text(["scarring"])


def test_an_unnamed_finding_gets_a_blank_and_no_other_patients_words():
    text = CHEST.text(["other finding"])
    assert text.endswith("[describe: other finding]")
    assert "wires" not in text and "equestration" not in text


def test_history_is_never_stated_from_the_images_and_the_section_does_not_read_as_normal():
    clinic = Clinic({"The gallbladder is normal.": 30, "Status post cholecystectomy.": 10})
    section = clinic.section({"cholecystectomy": 0.99})
    assert section.text.startswith("[describe: ") and not section.findings
    assert section.suggestions[0].name == "cholecystectomy"
    assert "cholecystectomy" in clinic.text(notes="cholecystectomy").lower()


@pytest.mark.parametrize(
    "breech, stated", [(0.95, "Breech"), (0.05, "Cephalic"), (0.6, "["), (0.4, "[")]
)
def test_one_value_of_a_slot_is_stated_only_when_it_is_sure(breech, stated):
    clinic = Clinic({"Breech presentation.": 20, "Cephalic presentation.": 20})
    section = clinic.section({"breech presentation": breech, "cephalic presentation": 1 - breech})
    assert section.text.startswith(stated)
    assert len(section.findings) == (stated != "[")


def test_a_reassuring_description_of_a_lesion_needs_evidence_too():
    unseen = THYROID.text({NODULE: 0.95, ILL_DEFINED: 0.17})
    assert "边界[清晰/欠清晰]" in unseen
    assert "边界清晰" in THYROID.text({NODULE: 0.95, ILL_DEFINED: 0.01})
    assert "边界欠清晰" in THYROID.text({NODULE: 0.95, ILL_DEFINED: 0.9})


def test_a_feature_is_stated_only_with_its_lesion_and_only_when_it_is_sure():
    text = THYROID.text({NODULE: 0.95, f"{NODULE}, 右": 0.94, "甲状腺钙化": 0.6})
    assert "右叶可见" in text and "大小约[measurement]" in text
    assert not any(part in BLANK.sub("", text) for part in ("钙化", "左", "未见结节"))
    assert THYROID.text({NODULE: 0.45, "甲状腺钙化": 0.45}) == THYROID.text()


def test_one_nodule_never_has_rival_descriptions():
    text = THYROID.text({NODULE: 0.99, HYPOECHOIC: 0.85, "甲状腺无回声结节": 0.82})
    assert "低回声" in text and "无回声" not in text


def test_the_impression_is_worded_as_the_archives_and_has_the_side():
    clinic = Clinic(
        {
            "Findings: The lungs are clear.\nImpression: Normal.": 30,
            "Findings: There is a nodule in the left lung.\nImpression: Left lung nodule.": 8,
            "Findings: There is a nodule in the right lung.\nImpression: Right lung nodule.": 8,
        },
        "Findings",
    )
    [name] = clinic.taxonomy.diseases("Findings")[:1]
    assert clinic.impression([name, f"{name}, right"]) == "Right lung nodule."
    assert clinic.impression([name]) == "[side] lung nodule."
    assert clinic.impression() == "Normal."


def test_the_template_measures_each_side_and_does_not_say_how_the_scan_was_done():
    clinic = Clinic(
        {
            f"Portable ultrasound. Left kidney {verb} 10 cm. Right kidney {verb} 9 cm. No mass.": 9
            for verb in ("is", "measures", "length", "size", "length is")
        }
    )
    assert re.fullmatch(r"Left kidney [^.]+\. Right kidney [^.]+\. No mass\.", clinic.text())


def test_a_word_that_leans_on_the_statement_before_goes_with_it():
    clinic = Clinic({"胆囊大小正常，壁不厚，光滑。": 30, "胆囊大小正常，壁增厚，光滑。": 10})
    assert clinic.text() == "胆囊大小正常，壁不厚，光滑。"
    assert "光滑" not in clinic.text(notes="胆囊壁增厚").replace("增厚，光滑", "")


def test_a_clinics_own_template_takes_the_place_of_the_archives():
    own = "Normal heart size. Both lungs are clear. There is no effusion."
    clinic = Clinic(CHEST.counts, template=own)
    assert clinic.text() == own
    assert clinic.text(["heart enlarged"]) == (
        "The heart is enlarged. Both lungs are clear. There is no effusion."
    )


@pytest.mark.parametrize("clinic", [CHEST, THYROID], ids=["en", "zh"])
@given(data=st.data())
def test_the_text_states_what_is_more_likely_than_not_and_nothing_else(clinic, data):
    parents, chances = clinic.taxonomy.parents(""), {}
    for label in clinic.labels:
        share = data.draw(st.sampled_from([0.001, 0.3, 0.6, 0.99]))
        chances[label] = share * chances.get(parents.get(label), 1)
    section = clinic.section(chances)
    read = Verifier(clinic.taxonomy, "").labels(section.text)
    listed = {stated.name for stated in section.findings}
    assert read <= listed and all(chances[label] >= 0.5 for label in listed)
    assert {name for name in clinic.taxonomy.diseases("") if chances[name] >= 0.8} <= listed
    assert all(s.probability is None or s.probability >= 0.5 for s in section.statements)
    assert all(s.value is None or s.probability >= 0.8 for x in section.statements for s in x.slots)
    assert len(section.suggestions) <= 5
    assert listed.isdisjoint(suggestion.name for suggestion in section.suggestions)
    assert clinic.text(chances) == section.text
