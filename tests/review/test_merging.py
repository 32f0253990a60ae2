import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreread.draft import DraftSection
from foreread.review.merging import merge, pieces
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
    ],
)
def test_a_rewrite_keeps_what_was_typed_edited_or_deleted(before, typed, after, merged):
    assert merge(before, typed, after, " " * before.isascii()) == merged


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
