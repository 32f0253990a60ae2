"""Find the words that are the value of a slot, such as the "anterior" of a placenta."""

from collections.abc import Sequence

from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import PUNCTUATION, Word


def with_values(words: list[Word], text: str, lexicon: Lexicon) -> list[Word]:
    """The words, with the first value of each slot that the text or its heading speaks of."""
    for slot in lexicon.slots:
        if slot.values and lexicon.has_any(f"{lexicon.heading} {text}", slot.cues):
            filled = False
            for at, word in enumerate(words):
                value = slot.values.get(lexicon.spelling(text[word.start : word.end]))
                if value and not filled and not _places_something(words, at):
                    words[at], filled = (
                        word._replace(role="value", key=f"{slot.name}={value}"),
                        True,
                    )
                filled &= word.role != "pause"
    return words


def slot_of(key: str) -> tuple[str, str]:
    """The slot and the value that a word of the role "value" stands for."""
    slot, _, value = key.partition("=")
    return slot, value


def is_routine_value(key: str) -> bool:
    """A presentation or a position is no abnormality, and nor is category 1 of any system."""
    slot, value = slot_of(key)
    return value == "1" or not slot.endswith("-rads")


def _places_something(words: Sequence[Word], at: int) -> bool:
    """As in "posterior to the placenta", "an anterior fibroid" or "transverse diameter"."""
    following = words[at + 1] if at + 1 < len(words) else None
    if following is None or following.role in PUNCTUATION:
        return False
    return following.key == "to" or following.role in ("plain", "measure", "study")
