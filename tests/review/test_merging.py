import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreread.draft import DraftSection, Sentence
from foreread.review.merging import merge, origins, pieces, rewordings
from foreread.review.report import SectionInReview
from foreread.review.workflow.statistics import changed

OLD = "The skull is intact. The ventricles are normal, [measurement]."
NEW = "The skull is intact. Both sides show ventriculomegaly."


@pytest.mark.parametrize(
    ("before", "typed", "after", "merged"),
    [
        (OLD, OLD, NEW, NEW),
        (OLD, f"Poor view. {OLD}", NEW, f"Poor view. {NEW}"),
        (OLD, OLD.replace("skull", "skull vault"), NEW, NEW.replace("skull", "skull vault")),
        (OLD, OLD.partition(". ")[2], NEW, NEW.partition(". ")[2]),
        (
            "A cyst, [measurement].",
            "A cyst, 3.5 mm.",
            "A cyst, [measurement]. A scar.",
            "A cyst, 3.5 mm. A scar.",
        ),
        (
            "A cyst, [measurement].",
            "A cyst, 3.5 mm.",
            "All is well.",
            "A cyst, 3.5 mm. All is well.",
        ),
        (
            "腺体均匀。未见结节。",
            "腺体均匀。未见结节。建议复查",
            "腺体均匀。可见囊性回声区。",
            "腺体均匀。建议复查\n可见囊性回声区。",
        ),
        ("[side] PTB", "Right PTB", "[side] PTB. Effusion", "Right PTB\nEffusion"),
        ("Scar. Effusion", "Old films. Scar. Effusion", "Scar", "Old films. Scar"),
        (
            "[describe: liver] No ascites.",
            "[describe: liver] No gross ascites.",
            "A cyst. No ascites.",
            "A cyst. No gross ascites.",
        ),
    ],
)
def test_a_rewrite_keeps_what_was_typed_edited_or_deleted(before, typed, after, merged):
    assert merge(before, typed, after, " " * before.isascii()) == merged


SIDED = "A [side] cyst, [measurement], with [smooth/irregular] walls."


def rewritten(before, typed, after, finding="cyst"):
    reworded = rewordings([Sentence(before, ("cyst",))], [Sentence(after, (finding,))])
    return merge(before, typed, after, " " * before.isascii(), reworded)


@pytest.mark.parametrize(
    ("before", "typed", "after", "merged"),
    [
        (
            SIDED,
            "A [side] cyst, 3.5 mm, with smooth walls.",
            "A left cyst with [smooth/irregular] walls measures [measurement].",
            "A left cyst with smooth walls measures 3.5 mm.",
        ),
        (SIDED, SIDED.replace("[side]", "left"), "Left cyst, [blank].", "Left cyst, [blank]."),
        (SIDED, SIDED.replace("[measurement]", "3.5 mm"), "Left cyst.", "Left cyst, 3.5 mm."),
        ("Left cyst.", "Left cyst, 3.5 mm.", "Right cyst.", "Right cyst, 3.5 mm."),
        ("Left cyst.", "Left cyst, 3.5 mm.", "A cyst of [measurement].", "A cyst of 3.5 mm."),
        ("[side] cyst", "Right cyst", "[side] infected cyst", "Right infected cyst"),
        (
            "[side]叶可见囊肿，大小约[blank]，边界[清晰/欠清晰]。",
            "[side]叶可见囊肿，大小约5mm，边界清晰。",
            "左叶可见囊肿，大小约[blank]，边界[清晰/欠清晰]。",
            "左叶可见囊肿，大小约5mm，边界清晰。",
        ),
    ],
)
def test_filled_blanks_follow_their_finding_into_its_new_wording(before, typed, after, merged):
    assert rewritten(before, typed, after) == merged


@pytest.mark.parametrize(
    ("old", "new", "after", "finding"),
    [
        ("[measurement]", "3 mm", "A mass, [measurement].", "mass"),
        ("[measurement]", "3 mm", "Cysts, left [measurement] and right [measurement].", "cyst"),
        ("[smooth/irregular]", "regular", "An irregular cyst, [measurement].", "cyst"),
        ("[side]", "left", "A right cyst, [measurement].", "cyst"),
        ("walls", "thick walls", "A left cyst, [measurement].", "cyst"),
    ],
)
def test_what_has_no_certain_place_in_a_new_wording_stays_as_typed(old, new, after, finding):
    typed = SIDED.replace(old, new)
    assert rewritten(SIDED, typed, after, finding) == f"{typed} {after}"


def test_a_short_sentence_is_still_the_drafted_one_once_its_blanks_are_filled():
    typed = ["Bilateral PTB", "Poor film."]
    assert origins(typed, ["[describe: findings]", "[side] PTB"]) == [1, None]


SENTENCES = st.lists(
    st.sampled_from(["A cyst.", "A cyst of 2.5 mm.", "No scar!", "Fine.", "Fine too."])
).map(" ".join)


@given(SENTENCES, SENTENCES, SENTENCES)
def test_no_typed_sentence_and_no_new_one_is_lost(before, typed, after):
    written = {p.strip() for p in pieces(f"{typed} {after}")} - {p.strip() for p in pieces(before)}
    assert all(sentence in merge(before, typed, after, " ") for sentence in written)


@given(st.text("a.。[]\n 1"))
def test_cutting_into_sentences_loses_nothing(text):
    assert "".join(pieces(text)) == text.lstrip()


@pytest.mark.parametrize(
    ("signed", "share"), [("A cyst of 3.5 x 4 mm.", 0), ("A mass of 3 mm.", 0.2), ("", 0.75)]
)
def test_filling_a_blank_is_not_an_edit(signed, share):
    section = SectionInReview(
        drafted=DraftSection("", "normal"), unaided="A cyst of [measurement].", text=signed
    )
    assert changed(section) == share


def test_describing_what_the_draft_left_undescribed_is_an_edit():
    section = SectionInReview(
        drafted=DraftSection("", "abnormal"), unaided="[describe: liver]", text="Coarse liver."
    )
    assert changed(section) == 1
