"""Rewrite a section without discarding what was typed into it."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz, process

from foreread.language.privacy.blanks import BLANK

# A full stop inside a [blank] or a number ends no sentence.
_SENTENCE = re.compile(r"(?:\[[^\]\n]{0,200}\]|[^\n])*?(?:[.!?](?=\s|$)|[。！？]|\n|$)\s*")
_ALIKE = 60  # of 100: a sentence this like a drafted one is an edit of it, not a new one


def pieces(text: str) -> list[str]:
    """Sentences as typed, each with the space after it."""
    return [piece for piece in _SENTENCE.findall(text.lstrip()) if piece]


def origins(typed: Sequence[str], drafted: Sequence[str]) -> list[int | None]:
    """For each typed sentence, the drafted one that it is, or that it was edited from."""
    free = {n: sentence.strip() for n, sentence in enumerate(drafted)}
    sources: list[int | None] = [None] * len(typed)
    for least in (100, _ALIKE):
        for at, sentence in enumerate(typed):
            if sources[at] is None:
                best = process.extractOne(
                    sentence.strip(), free, scorer=fuzz.ratio, processor=_shape, score_cutoff=least
                )
                if best:
                    sources[at] = best[2]
                    del free[best[2]]
    return sources


def _shape(sentence: str) -> str:
    """A filled-in measurement does not make a sentence another one."""
    return re.sub(r"\d[\d.,x× ]*[a-z%]{0,2}", "#", BLANK.sub("#", sentence))


def merge(before: str, typed: str, after: str, space: str) -> str:
    """The new draft `after`, with the changes that a person made to the old draft `before`.

    `typed` is the text as they left it, and no sentence that they typed is lost. `space` is what
    the language puts between sentences.
    """
    if before == after or typed == before:
        return typed if before == after else after
    old, edited, new = pieces(before), pieces(typed), pieces(after)
    place = {sentence.strip(): n for n, sentence in enumerate(new)}
    drafted = {sentence.strip() for sentence in old}
    # What the old draft had too stands as it was left: edited, moved or deleted.
    added = [(n, sentence) for n, sentence in enumerate(new) if sentence.strip() not in drafted]
    merged: list[str] = []
    for sentence, origin in zip(edited, origins(edited, old), strict=True):
        source = None if origin is None else old[origin].strip()
        while source in place and added and added[0][0] < place[source or ""]:
            merged.append(added.pop(0)[1])
        if source in place or sentence.strip() != source:
            merged.append(sentence)
    merged += [sentence for _, sentence in added]
    return "".join(_closed(sentence, space) for sentence in merged).rstrip()


def _closed(sentence: str, space: str) -> str:
    if sentence[-1].isspace():
        return sentence
    return sentence + (space if sentence[-1] in ".!?。！？" else "\n")
