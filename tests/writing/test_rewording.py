"""A language model's words are taken only where they say what a statement says, and no more."""

import pytest

from foreread.draft import Slot, Statement
from foreread.language.privacy.blanks import blank
from foreread.language.taxonomy.findings import Taxonomy
from foreread.writing.composer.joining import Piece
from foreread.writing.lm.rewording import reworded
from foreread.writing.verifier import Verifier

ENGLISH = Taxonomy(
    language="en",
    findings=[
        {"name": "nodule", "terms": ["nodule"], "qualifiers": ["left", "right"]},
        {"name": "effusion", "terms": ["effusion", "fluid collection"]},
    ],
)
CHINESE = Taxonomy(
    language="zh", findings=[{"name": "结节", "terms": ["结节"], "qualifiers": ["左", "右"]}]
)
OPEN = "There is a [side] nodule, [measurement], with [smooth/irregular] margins"
LEFT = "There is a left nodule"
EFFUSION = "There is an effusion"
THYROID = "甲状腺[side]叶可见结节，大小约[blank]，边界[清晰/欠清晰]"


def taken(own, answer, **fields):
    """The statement's words once a writer has answered."""
    taxonomy = ENGLISH if own.isascii() else CHINESE
    statement = Statement(
        **{"text": own, "kind": "finding", "probability": 0.9, "source": "images"} | fields
    )
    [piece] = reworded(
        [Piece(statement, taxonomy.rules.stop, None, 0)],
        blank(answer + taxonomy.rules.stop, taxonomy.rules),
        Verifier(taxonomy, ""),
        taxonomy.rules,
    )
    return piece.statement.text


@pytest.mark.parametrize(
    ("own", "answer"),
    [
        (LEFT, "A nodule is seen on the left"),
        (EFFUSION, "A fluid collection is present"),
        ("No effusion", "An effusion is not seen"),
        (OPEN, "A [side] nodule is seen, measuring [measurement], with [smooth/irregular] margins"),
        (THYROID, "甲状腺[side]叶内探及结节，大小[blank]，边界[清晰/欠清晰]"),
    ],
)
def test_other_words_for_the_same_are_taken(own, answer):
    assert taken(own, answer) == answer


REFUSED = {
    "a side": [
        (EFFUSION, "There is a left effusion"),
        (LEFT, "There is a right nodule"),
        (LEFT, "There are bilateral nodules"),
        (LEFT, "There is a nodule"),
        ("A left nodule and a right effusion", "A right nodule and a left effusion"),
        ("A small effusion and a large nodule", "A large effusion and a small nodule"),
    ],
    "a descriptor": [
        (LEFT, "There is a smooth left nodule"),
        (LEFT, "There is a left nodule without calcification"),
        (LEFT, "There is a left upper nodule"),
        (EFFUSION, "There is a significant effusion"),
        ("The heart is enlarged", "The heart is grossly enlarged"),
        ("The skull is intact", "The skull is partly intact"),
        ("The heart is normal in size", "The heart is normal"),
        ("No significant effusion", "No effusion"),
        ("A nodule in the liver", "A nodule near the liver"),
        ("甲状腺可见结节", "甲状腺可见边界清晰的结节"),
    ],
    "history": [
        (LEFT, "There is a stable left nodule"),
        (LEFT, "The known left nodule is seen"),
        (LEFT, "A left nodule is redemonstrated"),
        (LEFT, "A left nodule remains"),
        (LEFT, "There is a left nodule on CT"),
        (EFFUSION, "There is a postoperative effusion"),
        ("No effusion", "The effusion is no longer seen"),
        ("甲状腺可见结节", "甲状腺术后可见结节"),
        ("甲状腺可见结节", "甲状腺再见结节"),
    ],
    "a finding": [
        (LEFT, "There is a left nodule with an effusion"),
        (LEFT, "There is another left nodule"),
        (LEFT, "There is no left nodule"),
        ("No effusion", "No effusion or nodule"),
        ("No effusion", "An effusion"),
    ],
    "a doubt or a name": [
        (EFFUSION, "There is a possible effusion"),
        (EFFUSION, "An effusion is suspected"),
        (EFFUSION, "Effusion?"),
        (EFFUSION, "There is an effusion in Beverly"),
    ],
    "a blank": [
        (OPEN, OPEN.replace("[side]", "left")),
        (OPEN, OPEN.replace("[smooth/irregular]", "smooth")),
        (OPEN, OPEN.replace("[smooth/irregular]", "[smooth/spiculated]")),
        (OPEN, OPEN.replace(" [side]", "")),
        (OPEN, "There is a [smooth/irregular] nodule, [measurement], with [side] margins"),
        (LEFT, f"{LEFT} of 12 mm"),
        (THYROID, THYROID.replace("[清晰/欠清晰]", "清晰")),
    ],
}


@pytest.mark.parametrize(
    ("own", "answer"),
    [pytest.param(*pair, id=f"{why}: {pair[1]}") for why, own in REFUSED.items() for pair in own],
)
def test_words_that_say_more_or_less_are_refused(own, answer):
    assert taken(own, answer) == own


def test_a_number_becomes_the_blank_again():
    own = "There is a nodule of [measurement]"
    assert taken(own, "A nodule measures 12 mm") == "A nodule measures [measurement]"


def test_a_slots_words_stay_in_its_statement():
    own, answer = "There are bilateral nodules", "Nodules are seen on both"
    assert taken(own, answer) == answer
    assert taken(own, answer, slots=(Slot("side", "bilateral"),)) == own


def test_a_clinicians_statement_is_never_reworded():
    assert taken(LEFT, "A left nodule is seen", source="clinician") == LEFT
