"""Cut notes into pieces that each say one thing, and keep what was typed beside each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from foreread.language.privacy.blanks import blanked_spans, plain_characters
from foreread.language.rules.lexicon import Lexicon, lexicon
from foreread.language.rules.words import Word

# Stands for a blank's text while the notes are cut, so that "1.2 cm" and "3,5 mm" stay whole.
_HELD = "\ue000"
_ITEM = re.compile(r"[;；。!！\n\r]|\.(?=\s|$)")
_PIECE = re.compile(r"[,，]| \+ ")
# Notes in any language may give a side in English: "L", "Rt", "bilat".
_SHORTHAND = lexicon("en")


@dataclass(frozen=True, slots=True)
class Piece:
    """A part of the notes between two commas. `text` is blanked, and `values` fill its blanks."""

    text: str
    values: tuple[str, ...]
    opens: bool  # an item, which a semicolon, a stop or a line break ends
    is_listed: bool  # an "or" follows in its item, as in "no mass, cyst or stone"

    def typed(self, start: int = 0, end: int | None = None) -> str:
        """A stretch of the text with its values, and no square bracket."""
        values = iter(self.values[self.text[:start].count("[") :])
        return re.sub(r"\[\w+\]", lambda _: next(values), self.text[start:end]).strip()

    def stretches(self, words: Sequence[Word], offset: int = 0) -> list[str]:
        """What was typed for some words, with neighbours as one."""
        spans: list[list[int]] = []
        for word in words:
            if spans and not self.text[spans[-1][1] : offset + word.start].strip(" -"):
                spans[-1][1] = offset + word.end
            else:
                spans.append([offset + word.start, offset + word.end])
        return [self.typed(*span) for span in spans]


def pieces(notes: str, rules: Lexicon) -> Iterator[Piece]:
    text = plain_characters(notes).translate({ord("["): "(", ord("]"): ")", ord(_HELD): None})
    spans = blanked_spans(text, rules)
    values = iter([(span.mark, text[span.start : span.end]) for span in spans])
    for span in reversed(spans):
        text = text[: span.start] + _HELD + text[span.end :]
    for item in _ITEM.split(text):
        parts = [part.strip() for part in _PIECE.split(item)]
        ors = [any(word.role == "or" for word in rules.scan(part)) for part in parts]
        for at, part in enumerate(parts):
            own = [next(values) for _ in range(part.count(_HELD))]
            marks = iter(mark for mark, _ in own)
            blanked = "".join(next(marks) if c == _HELD else c for c in _sides(part, rules))
            if re.search(r"\w", blanked):
                yield Piece(blanked, tuple(value for _, value in own), not at, any(ors[at:]))


def _sides(text: str, rules: Lexicon) -> str:
    if rules.code == _SHORTHAND.code:
        return text
    keys = dict(zip(_SHORTHAND.sides, rules.sides, strict=True))
    for word in reversed(_SHORTHAND.scan(text)):
        if word.role == "side":
            side = rules.qualifier_wording([keys[key] for key in word.key.split()])
            text = text[: word.start] + side + text[word.end :].lstrip()
    return text
