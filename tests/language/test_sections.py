import pytest
from making import labelled

from foreread.errors import ArchiveError
from foreread.language.layout import splitting
from foreread.language.layout.learning import find_layout
from foreread.language.layout.splitting import IMPRESSION, UNPLACED
from foreread.language.rules.lexicon import lexicon

EN = lexicon("en")


def split(text, layout, rules):
    return splitting.split(text, layout, rules).texts()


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
    assert split("Head: A.\nSpine: A defect.", found, EN) == {
        "Head": "A.",
        UNPLACED: "Spine: A defect.",
    }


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


def test_each_fetus_has_its_own_labels():
    normal, cyst = "Head: Normal.\nHeart: Normal.", "Head: A left cyst.\nHeart: Normal."
    twins = f"FETUS A:\n{normal}\nFETUS B:\n{cyst}"
    labelling = labelled({twins: 1, normal: 12, cyst: 6})
    assert [row[1:] for row in labelling.rows() if row[0] == "s0"] == [
        ("Head / FETUS B", "cyst"),
        ("Head / FETUS B", "cyst, left"),
    ]


def test_each_numbered_lesion_has_its_own_side():
    report = "The gland is normal in size.\nNodule 1: Left lobe. Solid.\nNodule 2:\nRight lobe.\n"
    rows = {row[1:] for row in labelled({report: 10}).rows() if "nodule," in row[2]}
    assert rows == {("Nodule 1", "nodule, left"), ("Nodule 2", "nodule, right")}


def test_text_under_no_organ_is_a_section_and_is_not_lost():
    organs = "Head: Normal.\nHeart: Normal."
    labelling = labelled({f"Live fetus.\n{organs}": 12, f"No heartbeat.\n{organs}": 6})
    assert {row[0] for row in labelling.rows()} == {f"s{n}" for n in range(12, 18)}


def test_a_finding_only_in_the_impression_or_under_a_rare_heading_is_not_normal():
    organs = "Head: Normal.\nHeart: Normal."
    counts = {f"{organs}\nImpression: Hydrops.": 1, f"{organs}\nSpine: A defect.": 1}
    labelling = labelled(counts | {f"{organs}\nImpression: Normal study.": 20})
    assert {row[0] for row in labelling.rows()} == {"s0", "s1"}


def test_a_heading_for_the_examination_does_not_hide_the_body_under_it():
    labelling = labelled({"Examination:\nThe liver is enlarged.\nThe spleen is normal.": 12})
    assert [label for _, _, label in labelling.rows()] == ["liver enlarged"] * 12


def test_losing_the_body_of_many_reports_is_an_error_and_of_one_a_problem():
    with pytest.raises(ArchiveError, match=r"no findings that can be read.*History"):
        labelled({"History: there is a cough.": 10, "The lungs are clear.": 10})
    problems = labelled({"History: there is a cough.": 1, "The lungs are clear.": 20}).problems
    assert "study s0" in problems[0].what
