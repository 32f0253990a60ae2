"""What a person typed into a sentence's blanks, and the same in a new wording of the sentence."""

import re
from collections import defaultdict

from foreread.language.privacy.blanks import BLANK
from foreread.language.rules.words import MEASUREMENT

# It stands for a whole statement, where any other blank stands for a value in one.
UNDESCRIBED = re.compile(r"\[describe: [^\]\n]*\]")
# Where an English sentence has no blank for its finding's size, the size may close it.
_CLOSING_SIZE = re.compile(r", \d[\d.x× ]{0,30}[a-z]{2}$")
_END = re.compile(r"(?<![.\s])[.\s]*$")


def values_in(typed: str, drafted: str) -> list[str] | None:
    """What `typed` has in place of each blank of `drafted`, if it differs in nothing else."""
    first, *later = BLANK.split(drafted)
    if not (later and typed.startswith(first) and re.search(r"\w", first + "".join(later))):
        return None
    values, start = [], len(first)
    for words in later[:-1]:
        end = typed.find(words, start + 1)
        if not words or end < 0:  # between two blanks that touch, nothing shows where one ends
            return None
        values.append(typed[start:end])
        start = end + len(words)
    last = typed[start:].removesuffix(later[-1])
    return [*values, last] if last and typed.endswith(later[-1]) else None


def carried_over(typed: str, drafted: str, reworded: str) -> str | None:
    """`reworded`, with the values that were typed into the blanks of `drafted`.

    None if more than blanks was changed, or if some value has no certain place.
    """
    if MEASUREMENT not in drafted and _CLOSING_SIZE.search(typed):
        drafted = _with_size(drafted)
    if (values := values_in(typed, drafted)) is None:
        return None
    given = defaultdict[str, list[str]](list)
    for blank, value in zip(BLANK.findall(drafted), values, strict=True):
        given[blank].append(value)
    sized = _CLOSING_SIZE.fullmatch(", ".join(["", *given.get(MEASUREMENT, ())]))
    if sized and reworded.isascii() and MEASUREMENT not in reworded:
        reworded = _with_size(reworded)
    places = BLANK.findall(reworded)
    for blank, own in list(given.items()):
        if places.count(blank) != len(own):
            if not all(value == blank or _says(reworded, value) for value in own):
                return None
            del given[blank]
    return BLANK.sub(lambda blank: (given[blank[0]] or [blank[0]]).pop(0), reworded)


def _with_size(sentence: str) -> str:
    return _END.sub(rf", {MEASUREMENT}\g<0>", sentence, 1)


def _says(sentence: str, value: str) -> bool:
    """Whether the sentence has the value as words of its own, as when a side was switched on."""
    whole = rf"(?i)(?<![a-z0-9]){re.escape(value)}(?![a-z0-9])"
    return bool(re.search(whole, BLANK.sub("", sentence)))
