import pytest
from making import labelled

from foreread.language.layout.sections import IMPRESSION, find_layout, split
from foreread.language.rules.lexicon import lexicon

EN = lexicon("en")


def layout(counts, organs=()):
    return find_layout([text for text, n in counts.items() for _ in range(n)], EN, 5, organs)


@pytest.mark.parametrize(
    "report",
    [
        "Liver: Normal.\nKidneys: A cyst.\nImpression: Cyst.",
        "Liver: Normal. Kidneys: A cyst. Impression: Cyst.",
        "Patient: someone\nFINDINGS:\nLIVER:\nNormal.\n\nKIDNEYS:\nA "
        "cyst.\nCONCLUSION:\nCyst.\nSigned by: someone",
        "**Liver:** Normal.\n**Kidneys:** A cyst.\n**Impression:** Cyst.",
        "LIVER\nNormal.\nKIDNEYS\nA cyst.\nIMPRESSION\nCyst.",
    ],
)
def test_headings_however_they_are_laid_out(report):
    found = layout({report: 10})
    parts = {name.lower(): text for name, text in split(report, found, EN).items()}
    assert parts == {"liver": "Normal.", "kidneys": "A cyst.", IMPRESSION: "Cyst."}


def test_spellings_of_one_heading_are_one_section_in_the_usual_order():
    found = layout(
        {"Heart: A.\nHead: B.": 2, "Head: B.\nHeart: A.": 20, "HEAD: B.\nFetal heart: A.": 6}
    )
    assert [section.heading for section in found.sections] == ["Head", "Heart"]
    assert split("fetal heart: A.", found, EN) == {"Heart": "A."}


def test_a_rare_organs_text_does_not_join_the_section_above():
    found = layout({"Head: A.\nHeart: B.": 20})
    assert split("Head: A.\nSpine: A defect.", found, EN) == {"Head": "A."}


def test_a_wrapped_history_is_not_read_as_findings():
    report = "History: cough and fever,\nold tuberculosis.\nFindings: Normal."
    assert split(report, layout({report: 10}), EN) == {"Findings": "Normal."}


def test_without_headings_organs_that_are_examined_apart_are_split_by_keyword():
    thyroid, liver = (
        "The thyroid is normal. No nodule.",
        "The liver is normal. The spleen is enlarged.",
    )
    found = layout({thyroid: 10, liver: 10, f"{thyroid} {liver}": 10})
    assert [section.heading for section in found.sections] == ["", ""]
    parts = split(f"{thyroid} {liver}", found, EN)
    assert {name: " ".join(text.split()) for name, text in parts.items()} == {
        "thyroid": thyroid,
        "liver": liver,
    }


def test_organs_that_are_always_examined_together_stay_one_section():
    assert len(layout({"The liver is normal. The spleen is normal.": 30}).sections) == 1


def test_a_checklist_is_read_as_findings_and_not_as_sections():
    found = labelled(
        {"Drusen: none\nHemorrhage: no": 9, "Drusen: present\nHemorrhage: small, left": 6}
    )
    assert found.labels["s0"] == {"": set()}
    assert found.labels["s9"] == {
        "": {"drusen", "hemorrhage", "hemorrhage, left", "hemorrhage, small"}
    }


def test_an_organ_column_names_the_sections():
    found = labelled({"The skull is intact. The heart is enlarged.": 9}, organs=["head", "heart"])
    assert found.labels["s0"] == {"head": set(), "heart": {"heart enlarged"}}
