"""Take a language model's words for each statement that they say truly."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from foreread.language.parse.clauses import clauses
from foreread.language.parse.sentences import sentences
from foreread.language.privacy.blanks import BLANK, blank_lines
from foreread.language.rules.lexicon import Lexicon
from foreread.llm.messages import Reply
from foreread.writing.composer.joining import Piece
from foreread.writing.verifier import Verifier

# The same text, starting with a letter, four or more times in a row.
_LOOP = re.compile(r"(?s)(?=[^\W\d_])(.{2,300}?)\1{3,}")
# Characters. A shorter repetition may be a row of like values, and no sign of a stuck model.
_LONG_LOOP = 24
_SEARCHED = 20_000  # characters searched for a loop, since the search is slow on long text
# The most sentences, or in Chinese clauses, that one statement may take.
_LONGEST_RUN = 12


def fault(reply: Reply) -> str | None:
    """Why an answer is no report at all."""
    if not re.search(r"[^\W\d_]", reply.text):
        return "was empty"
    if any(len(loop[0]) >= _LONG_LOOP for loop in _LOOP.finditer(f"{reply.text[:_SEARCHED]} ")):
        return "repeats itself"
    return None if reply.finished else "was cut off"


def reworded(pieces: Sequence[Piece], text: str, verifier: Verifier, rules: Lexicon) -> list[Piece]:
    """`text` must be blanked. Nothing in it adds a statement, drops one or fills a blank."""
    # Blanking has put every mark that it does not know, such as [side], in parentheses.
    for mark in {mark for piece in pieces for mark in BLANK.findall(piece.statement.text)}:
        text = text.replace(blank_lines(mark, rules), mark)
    units = list(_units(text, rules))

    def in_its_words(piece: Piece) -> Piece:
        own = piece.statement
        if own.kind == "blank" or own.source == "clinician":
            return piece
        longest = min(len(list(_units(own.text, rules))) + 1, _LONGEST_RUN)
        runs = (
            "".join(units[start : start + length]).rstrip(".。，；, ;")
            for length in range(1, longest + 1)
            for start in range(len(units) - length + 1)
        )
        whole = (run for run in runs if all(s.text.lower() in run.lower() for s in own.slots))
        same = (run for run in whole if verifier.says_the_same(run, own.text, piece.site))
        words = next(same, own.text)
        return piece if words == own.text else piece._replace(statement=replace(own, text=words))

    return list(map(in_its_words, pieces))


def _units(text: str, rules: Lexicon) -> Iterator[str]:
    for sentence in sentences(text, rules):
        if rules.topic_carries:
            yield from (clause.text + clause.end for clause in clauses(sentence, rules))
        else:
            yield sentence
