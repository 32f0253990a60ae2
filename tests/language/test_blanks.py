import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreread.language.privacy.blanks import blank
from foreread.language.rules.lexicon import lexicon


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("en", "A 1.2 x 3,4 cm cyst.", "A [measurement] cyst."),
        ("en", "A cyst of three centimetres", "A cyst of [measurement]"),
        ("en", "Seen on 2021-03-04 and 4/3/21", "Seen on [date] and [date]"),
        ("en", "on 4 March 2021, or Mar. 4, 2021", "on [date], or [date]"),
        ("en", "This may be a cyst", "This may be a cyst"),
        ("en", "per Dr. A. Example today", "per [name] today"),
        ("en", "MRN AB123456, EXAMPLE^ONE", "MRN [id], [name]"),
        ("en", "1. Cyst. 2. XXXX [**Name 12**]", "Cyst. [blank] [blank]"),
        (
            "en",
            "<b>A\u00a0cyst</b> &amp; \x1b[32m**a mass**\0 <br>No pus",
            "A cyst & a mass\nNo pus",
        ),
        ("en", "a cyst <5 mm and >2 mm", "a cyst <[measurement] and >[measurement]"),
        ("en", "a cyst [check]", "a cyst (check)"),
        ("zh", "大小约１.２×0.8ｃｍ，距乳头_SCM_", "大小约[measurement]，距乳头[blank]"),
        ("zh", "2021年3月4日，约三厘米", "[date]，约[measurement]"),
    ],
)
def test_what_has_a_shape_is_blanked(code, text, expected):
    assert blank(text, lexicon(code)) == expected


@given(
    st.text("0123456789 .,-/:xcmT年月[]_\n", max_size=30) | st.text(max_size=30),
    st.sampled_from(["en", "zh"]),
)
def test_no_digit_and_no_stray_bracket_survives(text, code):
    assert not re.search(r"[\d\[\]]", re.sub(r"\[[a-z]+\]", "", blank(text, lexicon(code))))
