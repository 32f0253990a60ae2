"""Rewrite a section without discarding what was typed into it."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz, process

from foreread.draft import Sentence
from foreread.language.privacy.blanks import BLANK
from foreread.review.filled_blanks import UNDESCRIBED, carried_over, values_in

# A full stop inside a [blank] or a number ends no sentence.
_SENTENCE = re.compile(
    rf"{UNDESCRIBED.pattern}[.。]?\s*"
    r"|(?:\[[^\]\n]{0,200}\]|[^\n])*?(?:[.!?](?=\s|$)|[。！？]|\n|$)\s*"
)
_ALIKE = 60  # of 100: a sentence this like a drafted one is an edit of it, not a new one


def pieces(text: str) -> list[str]:
    """Sentences as typed, each with the space after it."""
    return [piece for piece in _SENTENCE.findall(text.lstrip()) if piece]


def origins(typed: Sequence[str], drafted: Sequence[str]) -> list[int | None]:
    """For each typed sentence, the drafted one that it is, or that it was edited from."""
    free = {n: _bare(sentence) for n, sentence in enumerate(drafted)}

    def alike(sentence: str, least: int) -> int | None:
        best = process.extractOne(
            sentence, free, scorer=fuzz.ratio, processor=_shape, score_cutoff=least
        )
        return best[2] if best else None

    def filled(sentence: str) -> int | None:
        return next((n for n, own in free.items() if values_in(sentence, own)), None)

    sources: list[int | None] = [None] * len(typed)
    for find in (lambda own: alike(own, 100), filled, lambda own: alike(own, _ALIKE)):
        for at, sentence in enumerate(typed):
            if sources[at] is None and (source := find(_bare(sentence))) is not None:
                sources[at] = source
                del free[source]
    return sources


def _bare(sentence: str) -> str:
    """Where an archive ends on no full stop, a sentence has one only while another follows."""
    return sentence.strip().removesuffix(".").removesuffix("。")


def _shape(sentence: str) -> str:
    """A filled-in measurement does not make a sentence another one."""
    return re.sub(r"\d[\d.,x× ]*[a-z%]{0,2}", "#", BLANK.sub("#", sentence))


def rewordings(earlier: Sequence[Sentence], later: Sequence[Sentence]) -> dict[str, str]:
    """For each sentence that a new draft drops, the one new sentence with a finding of it."""
    old, new = (
        {_bare(piece): set(said.findings) for said in draft for piece in pieces(said.text)}
        for draft in (earlier, later)
    )
    successors = {
        sentence: [other for other in new.keys() - old.keys() if new[other] & old[sentence]]
        for sentence in old.keys() - new.keys()
    }
    return {sentence: own[0] for sentence, own in successors.items() if len(own) == 1}


def merge(
    before: str, typed: str, after: str, space: str, reworded: dict[str, str] | None = None
) -> str:
    """The new draft `after`, with the changes that a person made to the old draft `before`.

    `typed` is the text as they left it, and nothing that they typed is lost. What they put in the
    blanks of a sentence that is `reworded` goes into those of its new wording. `space` is what the
    language puts between sentences.
    """
    if before == after or typed == before:
        return typed if before == after else after
    old, edited, new = pieces(before), pieces(typed), pieces(after)
    place = {_bare(sentence): n for n, sentence in enumerate(new)}
    drafted = set(map(_bare, old))
    # What the old draft had too stands as it was left: edited, moved or deleted.
    added = {n: sentence for n, sentence in enumerate(new) if _bare(sentence) not in drafted}
    kept: list[tuple[str, int | None]] = []  # each with its place in the new draft, if it has one
    for sentence, origin in zip(edited, origins(edited, old), strict=True):
        if origin is None:
            kept.append((sentence, None))
        elif (source := _bare(old[origin])) in place:
            restopped = sentence.strip() == old[origin].strip() != new[place[source]].strip()
            kept.append((new[place[source]] if restopped else sentence, place[source]))
        elif _bare(sentence) != source:
            at = place.get((reworded or {}).get(source, ""), -1)
            if at in added and (filled := carried_over(_bare(sentence), source, added[at])):
                del added[at]
                kept.append((filled, at))
            else:
                kept.append((sentence, None))
    merged: list[str] = []
    for sentence, stands in kept:
        merged += [added.pop(n) for n in list(added) if stands is not None and n < stands]
        merged.append(sentence)
    return "".join(_closed(sentence, space) for sentence in (*merged, *added.values())).rstrip()


def _closed(sentence: str, space: str) -> str:
    if sentence[-1].isspace():
        return sentence
    closed = sentence[-1] in ".!?。！？" or UNDESCRIBED.fullmatch(sentence)
    return sentence + (space if closed else "\n")
