"""What a person typed into a sentence's blanks, and the same in a new wording of the sentence."""

import re
from collections import defaultdict

from foreread.language.privacy.blanks import BLANK

# It stands for a whole statement, where any other blank stands for a value in one.
UNDESCRIBED = re.compile(r"\[describe: [^\]\n]*\]")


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
    if (values := values_in(typed, drafted)) is None:
        return None
    given, places = defaultdict[str, list[str]](list), BLANK.findall(reworded)
    for blank, value in zip(BLANK.findall(drafted), values, strict=True):
        given[blank].append(value)
    for blank, own in list(given.items()):
        if places.count(blank) != len(own):
            if not all(value == blank or _says(reworded, value) for value in own):
                return None
            del given[blank]
    return BLANK.sub(lambda blank: (given[blank[0]] or [blank[0]]).pop(0), reworded)


def _says(sentence: str, value: str) -> bool:
    """Whether the sentence has the value as words of its own, as when a side was switched on."""
    whole = rf"(?i)(?<![a-z0-9]){re.escape(value)}(?![a-z0-9])"
    return bool(re.search(whole, BLANK.sub("", sentence)))
