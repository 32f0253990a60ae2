"""Join statements into whole sentences."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from foreread.draft import Sentence, Statement
from foreread.language.privacy.blanks import BLANK
from foreread.language.rules.lexicon import Lexicon


class Piece(NamedTuple):
    """A statement, with the punctuation that usually precedes it, its site and its place."""

    statement: Statement
    before: str
    site: str | None
    place: float


def joined(pieces: Sequence[Piece], rules: Lexicon, ends_with_stop: bool) -> list[Statement]:
    """The statements, each with its capital, its subject and the punctuation after it."""
    texts, partings = list[str](), list[str]()
    for last, piece in zip((None, *pieces), pieces, strict=False):
        text, marks = piece.statement.text, [p and _is_mark(p) for p in (last, piece)]
        continues = last and not marks[0] and rules.organ(last.site) == rules.organ(piece.site)
        unnamed = (
            rules.topic_carries
            and piece.site
            and not (marks[1] or rules.sites(text) or piece.site in text)
        )
        if unnamed and not continues:
            text = f"{piece.site}{text}"  # the clause that named it is gone
        joins = last and continues and rules.topic_carries and not marks[1]
        parting = piece.before if joins else rules.stop
        if last and joins:
            # A bare name needs its organ, unless it follows what it always follows.
            in_place = piece.statement.cases or last.place == int(piece.place) - 1
            shorter = _without_repeats(text, texts[-1], rules) if in_place else text
            if last.statement.kind == "finding" and rules.comma in last.statement.text:
                # After a comma, this would seem to describe that lesion.
                parting = "；" if parting == rules.comma else parting
            elif parting == rules.comma or (shorter != text and piece.statement.kind == "finding"):
                text, parting = shorter, rules.comma
        texts.append(text)
        partings.append(parting)
    closings = [*partings[1:], rules.stop * ends_with_stop][: len(pieces)]
    return [
        replace(
            piece.statement,
            text=_capitalised(text, rules) + after.strip() * (not _is_mark(piece)),
        )
        for piece, text, after in zip(pieces, texts, closings, strict=True)
    ]


def sentences_of(statements: Sequence[Statement], rules: Lexicon) -> Iterator[Sentence]:
    """Statements that share a sentence, as one."""
    held: list[Statement] = []
    for at, statement in enumerate(statements, 1):
        held.append(statement)
        if at == len(statements) or statement.text[-1] not in "，；：":
            yield Sentence(
                rules.space.join(s.text for s in held),
                tuple(dict.fromkeys(name for s in held for name in s.findings)),
                tuple(dict.fromkeys(case for s in held for case in s.cases)),
            )
            held = []


def _without_repeats(text: str, last: str, rules: Lexicon) -> str:
    """Without its organ, which the sentence has named, or a subject that the last clause has."""
    words, start = rules.scan(text), 0
    for word in words[:-1]:
        wording = text[word.start : word.end]
        whole = len(wording) > 1 and not rules.part(wording) and words[1].role != "site"
        organ = word.role == "site" and whole
        if not (organ or (word.role == "aspect" and wording in last)):
            break
        start = word.end
    return text[start:]


def _is_mark(piece: Piece) -> bool:
    """Whether it is one blank that stands for a whole statement, and so takes no stop."""
    return bool(BLANK.fullmatch(piece.statement.text)) and not piece.statement.slots


def _capitalised(text: str, rules: Lexicon) -> str:
    if not rules.space:
        return text
    return re.sub(r"(?:^|(?<=[^.]{4}\. ))[a-z]", lambda first: first[0].upper(), text)
