"""No person's name is learned, however it is written. All the names are made up."""

import pytest

from foreread.language.layout.sections import Layout, Section
from foreread.language.reports import ReportReader
from foreread.language.rules.lexicon import lexicon
from foreread.study import Study

OTHERS = {"en": "No stone. A small left nodule.", "zh": "左叶可见结节。未见结石。回声高。"}


def blanked(text, patients=20, names=()):
    code = "en" if text.isascii() else "zh"
    studies = [
        Study(f"s{n}", report=text, patient_id=f"p{n}", names=names) for n in range(patients)
    ]
    studies += [Study(f"o{n}", report=OTHERS[code], patient_id=f"q{n}") for n in range(30)]
    return ReportReader(studies, lexicon(code), 3).blanked(studies[0])


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
@pytest.mark.parametrize(
    "name", ["Quazor Vexplo", "Mary Stone", "J. Okafor", "Thatcher, Wei", "Smith", "Zorvex-Plo"]
)
@pytest.mark.parametrize(
    "sentence", ["{} has a left nodule", "left nodule in {}", "left nodule {}", "{} left nodule"]
)
def test_a_name_that_many_reports_share_is_held_back_in_any_case(sentence, name, case):
    text = blanked(case(sentence.format(name))).lower()
    assert "left nodule" in text
    assert not [
        part
        for part in name.lower().replace("-", " ").split()
        if len(part) > 2 and part.strip(",") in text
    ]


@pytest.mark.parametrize(
    "text",
    [
        "left Kerley lines",
        "A small Baker cyst.",
        "Negative Murphy sign.",
        "Dandy-Walker malformation.",
        "Left hydrosalpinx with adenomyosis.",
        "Severe AS and a muscular VSD.",
        "A distal stone in the inguinal canal.",
        "左叶可见高回声结节，伴结石，张力高",
        "黄斑水肿，马蹄肾",
    ],
)
def test_clinical_words_stay_though_they_are_names_too(text):
    assert blanked(text) == text


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("张某某左叶可见结节", "某"),
        ("左叶可见王某结节", "王"),
        ("左叶可见结节。\n报告医师：石磊", "磊"),
        ("高峰左叶可见结节。\n报告医师：高峰", "峰"),
        ("高沐芸左叶可见结节", "沐"),
        ("左叶可见结节，已告知李建国医生", "建国"),
    ],
)
def test_chinese_names_are_held_back(text, name):
    assert name not in blanked(text) and "左叶可见" in blanked(text) and "结节" in blanked(text)


def test_a_name_that_the_archive_gives_is_held_back_though_it_is_a_word():
    assert "kettle" in blanked("kettle has a nodule")
    assert "kettle" not in blanked("kettle has a nodule", names=("KETTLE^ANN",))


def test_a_rare_word_is_read_but_never_stored_even_from_one_patients_many_reports():
    studies = [Study(f"s{n}", report="left sequestration", patient_id="p") for n in range(9)]
    reader = ReportReader(studies, lexicon("en"), 3)
    report = reader.read(studies[0], Layout(sections=(Section(name="", heading=""),)))
    assert report.sections == {"": "left sequestration"}
    assert reader.without_rare_words(report).sections == {"": "left [withheld]"}
