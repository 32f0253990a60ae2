"""Read a language model's text as clauses that the editor can hold to the evidence."""

import re
from itertools import chain

from foreread.language.labeller import Labeller
from foreread.language.parse.sentences import sentences
from foreread.language.taxonomy.findings import Taxonomy
from foreread.llm.messages import Reply
from foreread.writing.composer.editing import Placed
from foreread.writing.composer.lines import CommonWording, Line
from foreread.writing.composer.wording import Wording, read_lines

# Cases that are read again to learn what is routine wording. It bounds the wait for a first draft.
_CUSTOMS_SAMPLE = 2000
# The same text, starting with a letter, four or more times in a row.
_LOOP = re.compile(r"(?s)(?=[^\W\d_])(.{2,300}?)\1{3,}")
# Characters. A shorter repetition may be a row of like values, and no sign of a stuck model.
_LONG_LOOP = 24
_SEARCHED = 20_000  # characters searched for a loop, since the search is slow on long text


def fault(reply: Reply) -> str | None:
    """Why an answer is no report at all."""
    if not re.search(r"[^\W\d_]", reply.text):
        return "was empty"
    if any(len(loop[0]) >= _LONG_LOOP for loop in _LOOP.finditer(f"{reply.text[:_SEARCHED]} ")):
        return "repeats itself"
    return None if reply.finished else "was cut off"


class Adopter:
    """Reads a language model's text as clauses, and marks those that a draft may not use.

    A clause may use only words that the archive's patients share, which keeps out any name that the
    model remembers or makes up.
    """

    def __init__(self, wording: Wording, taxonomy: Taxonomy, section: str) -> None:
        self._labeller = labeller = Labeller(taxonomy, section)
        rules = labeller.lexicon
        cases = range(min(len(wording.cases), _CUSTOMS_SAMPLE))
        read = (map(labeller.read, sentences(wording.text(case), rules)) for case in cases)
        self._customs = CommonWording([list(chain(*case)) for case in read], labeller)
        self._known = {_key(line): line for line in sorted(wording.lines, key=lambda x: x.uses)}
        terms = (term for f in taxonomy.of(section) for term in (f.name, *f.terms))
        shared = chain((line.text for line in wording.lines if line.reusable), terms)
        self._shared = set[tuple[str, ...]]().union(*map(self._words, shared))

    def adopt(self, text: str) -> list[Placed]:
        """`text` must be blanked."""
        read = [self._labeller.read(s) for s in sentences(text, self._labeller.lexicon)]
        placed = []
        for line, end, _, after_finding in read_lines(read, self._customs, self._labeller.lexicon):
            if known := self._known.get(_key(line)):
                placed.append(Placed(known, end, next(iter(known.cases), None)))
            else:
                safe = line.reusable and self._words(line.text) <= self._shared
                placed.append(
                    Placed(line._replace(reusable=safe, follows=after_finding), end, None)
                )
        return placed

    def _words(self, text: str) -> set[tuple[str, ...]]:
        """Words that the rules do not know; in Chinese their pairs too, as a name is spelled."""
        rules = self._labeller.lexicon
        words = rules.scan(text)
        plain = [at for at, word in enumerate(words) if word.role == "plain"]
        pairs = [] if rules.space else [at for at in plain if at + 1 in plain]
        return {(words[at].key,) for at in plain} | {
            (words[n].key, words[n + 1].key) for n in pairs
        }


def _key(line: Line) -> tuple[object, ...]:
    return line.text, line.site, line.findings, line.slots
