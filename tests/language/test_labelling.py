import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreread.language.labeller import Labeller
from foreread.language.parse.clauses import clauses
from foreread.language.parse.sentences import sentences
from foreread.language.privacy.blanks import blank
from foreread.language.rules.lexicon import lexicon
from foreread.language.taxonomy.findings import Finding, Taxonomy

SIDES = ("left", "right")
ENGLISH = Taxonomy(
    language="en",
    findings=(
        Finding(name="effusion", terms=("effusion",), qualifiers=(*SIDES, "small")),
        Finding(name="nodule", terms=("nodule",), qualifiers=SIDES),
        Finding(name="edema", terms=("edema",)),
        Finding(name="cardiomegaly", site="heart", terms=("cardiomegaly",)),
    ),
)
CHINESE = Taxonomy(
    language="zh",
    findings=(
        Finding(name="结节", site="甲状腺", terms=("结节",), qualifiers=("左", "右")),
        Finding(name="无回声", site="甲状腺", terms=("无回声",), feature_of=("结节",)),
        Finding(name="颈部结节", site="颈部", terms=("结节",)),
        Finding(name="边界欠清", terms=("欠清晰",)),
    ),
)


def labels(text, taxonomy):
    return Labeller(taxonomy, "").labels(blank(text, lexicon(taxonomy.language)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No effusion.", ""),
        ("NO EVIDENCE OF\nEFFUSION", ""),
        ("No effusion, nodule, or edema.", ""),
        ("No large effusion, nodule or left edema.", ""),
        ("Effusion, nodule or edema is not seen.", ""),
        ("Effusion: none.", ""),
        ("Effusion: no.", ""),
        ("The effusion has resolved.", ""),
        ("The lungs are clear of edema.", ""),
        ("The heart is not enlarged.", ""),
        ("There isn't any effusion.", ""),
        ("No clear nodule.", ""),
        ("Recommend CT to rule out a nodule.", ""),
        ("Normal heart size, 11.5 cm.", ""),
        ("No effusion but a nodule.", "nodule"),
        ("No edema, small left effusion.", "effusion|effusion, left|effusion, small"),
        ("No edema, and there is a nodule.", "nodule"),
        ("A nodule without edema.", "nodule"),
        ("Nodule, no edema.", "nodule"),
        ("Normal heart and right effusion.", "effusion|effusion, right"),
        ("Left nodule and right effusion.", "nodule|nodule, left|effusion|effusion, right"),
        ("Nodules in both lungs.", "nodule|nodule, left|nodule, right"),
        ("Possible oedema.", "edema"),
        ("A nodule cannot be excluded.", "nodule"),
        ("No change in the effusion.", "effusion"),
        ("The effusion has not resolved.", "effusion"),
        ("The effusion has partially resolved.", "effusion"),
        ("The heart is mildly enlarged.", "cardiomegaly"),
        ("The liver is enlarged.", "other finding"),
        ("The lungs are not clear.", "other finding"),
        ("The nasal bone is absent.", "other finding"),
        ("The stomach is not visualized.", "other finding"),
        ("Sequestration.", "other finding"),
    ],
)
def test_english(text, expected):
    assert labels(text, ENGLISH) == set(filter(None, expected.split("|")))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("甲状腺内未见明确结节。", ""),
        ("未探及结节、无回声区。", ""),
        ("导管不扩张，壁不厚，边界清晰。", ""),
        ("左叶可见一无回声结节，未见血流。", "结节|结节, 左|无回声"),
        ("可见多个结节，右叶大者位于下极。", "结节|结节, 右"),
        ("双叶结节，边界不清楚。", "结节|结节, 左|结节, 右|边界欠清"),
        ("颈部扫查，可见结节。", "颈部结节"),
        ("不除外结节。", "结节"),
        ("脾门处见结节。", "other finding"),
        ("胃泡未显示。", "other finding"),
    ],
)
def test_chinese(text, expected):
    assert labels(text, CHINESE) == set(filter(None, expected.split("|")))


WORDS = [
    *[
        "no",
        "not",
        "normal",
        "left",
        "nodule",
        "and",
        "with",
        "or",
        "is",
        "seen",
        "absent",
        "Dr.",
        "3.5",
        "cm",
        "the",
        "of",
        "resolved",
    ],
    *[
        "recommend",
        "mother",
        "after",
        "resection",
        "flow",
        "(-)",
        "?",
        "-",
        "none",
        "BI-RADS",
        "4",
        "previously",
        "does",
    ],
    *["未见", "结节", "不", "清晰", "左", "的", "术后", "消失", "血流", "建议"],
    *",.;:()[]\n，。",
]
PROSE = st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join) | st.text(max_size=60)


@given(PROSE, st.sampled_from([ENGLISH, CHINESE]))
def test_fuzzed_text_is_cut_without_losing_a_word(text, taxonomy):
    rules = lexicon(taxonomy.language)
    assert labels(text, taxonomy) <= set(taxonomy.labels(""))
    for sentence in sentences(blank(text, rules), rules):
        if parts := clauses(sentence, rules):
            joined = "".join(clause.text + clause.end for clause in parts)
            assert sentence.endswith(joined)
            assert not any(character.isalpha() for character in sentence.removesuffix(joined))


@given(
    st.permutations(["effusion", "nodules", "edema", "cardiomegaly"]),
    st.sampled_from([" or ", ", or ", " and "]),
)
def test_a_negation_covers_its_whole_list_and_no_more(names, last):
    text = f"No {names[0]}, {names[1]}{last}{names[2]}. There is {names[3]}."
    assert labels(text, ENGLISH) == {names[3].removesuffix("s")}
