"""Tell apart the templates that one archive's rooms or authors write from."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from foreread.language.parse.tokens import tokens
from foreread.writing.phrasebook.passages import Passage
from foreread.writing.phrasebook.template import Normal

_MOST_STYLES = 4
_TRIED = 300  # cases, as the template of another style
# Another style must have this many cases, and explain this share of what the others do not.
_FEWEST_CASES, _WORTH = 30, 0.1
# Statements as alike as this are the same but for a word such as "otherwise".
_SAME = 0.85


def sort_by_style(cases: Sequence[Sequence[Passage]], usual: Sequence[Normal]) -> list[int]:
    """Each case's style, where 0 is that of the `usual` template.

    A case belongs to the template that has most of its normal wording. What a case lacks does not
    count, since its findings displace statements in any style.
    """
    written = [{p.text for p in case if not p.subjects} for case in cases]
    tried = [{normal.usual.text for normal in usual}, *written[:: max(len(cases) // _TRIED, 1)]]
    known = list(dict.fromkeys(text for template in tried for text in sorted(template)))
    if not known:
        return [0] * len(cases)
    rows = {text: row for row, text in enumerate(sorted(set[str]().union(*written)))}
    words = list(map(tokens, rows))
    alike = cdist(words, list(map(tokens, known)), scorer=Indel.normalized_similarity) >= _SAME
    has = np.array([[text in template for template in tried] for text in known], np.float32)
    lacking = (alike.astype(np.float32) @ has == 0) * np.array([[len(own)] for own in words])
    unexplained = np.array([lacking[[rows[text] for text in case]].sum(0) for case in written])
    chosen = [0]
    while len(chosen) < _MOST_STYLES:
        left = unexplained[:, chosen].min(1, keepdims=True)
        gains = np.maximum(left - unexplained, 0).sum(0)
        sizes = np.bincount(
            unexplained[:, [*chosen, gains.argmax()]].argmin(1), minlength=len(chosen) + 1
        )
        if gains.max() <= _WORTH * left.sum() or sizes.min() < _FEWEST_CASES:
            break
        chosen.append(int(gains.argmax()))
    return [int(style) for style in unexplained[:, chosen].argmin(1)]
