"""Read a statement with the labeller that training used, and hold it to the evidence."""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from foreread.language.labeller import Labeller
from foreread.language.parse.clauses import clauses
from foreread.language.parse.sentences import sentences
from foreread.language.privacy.blanks import BLANK, IDENTIFYING
from foreread.language.rules.words import QUALIFIERS
from foreread.language.taxonomy.findings import Taxonomy

# All that other words for a statement may add or drop. No role of a word is safe as a whole:
# "known" is an article like "the", "recurs" a verb like "is seen", and "very" a filler.
_GRAMMAR = re.compile(
    "(?i)an?|the|there|is|are|appears?|shows?|has|have|seen|noted|present|identified|visible"
    "|demonstrated|measures?|measuring|and|with|which|of|in|on|[,;]"
    "|[的于内为呈示约，；、]|可?见|可?探及"
)
# These are one denial. "No longer seen" is not, since it tells of an earlier study.
_DENIAL = re.compile("(?i)no|without|not(?: seen| identified| present)?|无|未见|未探及")


class _Claim(NamedTuple):
    """A word that says something, or a blank."""

    role: str
    key: str
    denied: bool


class Verifier:
    """The last check on a statement's text: it may state the evidence, and nothing more."""

    def __init__(self, taxonomy: Taxonomy, section: str) -> None:
        self._labeller = Labeller(taxonomy, section)
        self._rules = self._labeller.lexicon
        self._terms = {f.name: (f.name, *f.terms) for f in taxonomy.of(section)}

    def labels(self, text: str, site: str | None = None) -> set[str]:
        """What a text states of `site`. A blank states nothing, whatever it offers."""
        text = BLANK.sub("[blank]", text)
        if site and self._rules.topic_carries and not self._rules.sites(text):
            text = f"{site}{self._rules.comma}{text}"
        return self._labeller.labels(text)

    def allows(self, text: str, site: str | None, stated: Set[str]) -> bool:
        return self.labels(text, site) <= stated and not any(mark in text for mark in IDENTIFYING)

    def reassures(self, text: str) -> bool:
        return any(reading.clause.reassures for reading in self._labeller.readings(text))

    def says_the_same(self, text: str, original: str, site: str | None) -> bool:
        """Whether other words make a statement's claims and no more, and leave its blanks open."""
        labels = self.labels(original, site)
        if self.labels(text, site) != labels or BLANK.findall(text) != BLANK.findall(original):
            return False
        terms = (term for label in labels for term in self._terms.get(label, ()))
        synonyms = {c for term in terms for c in self._claims(term) if c.role not in QUALIFIERS}

        def beyond_findings(words: str) -> list[_Claim]:
            # Words of one role keep their order, or two lesions could trade their sides.
            claims = (claim for claim in self._claims(words) if claim not in synonyms)
            return sorted(claims, key=lambda claim: claim.role)

        return beyond_findings(text) == beyond_findings(original)

    def _claims(self, text: str) -> Iterator[_Claim]:
        for sentence in sentences(BLANK.sub("[blank]", text), self._rules):
            if sentence.rstrip().endswith(("?", "？")):
                yield _Claim("hedge", "?", False)
            for clause in clauses(sentence, self._rules):
                for word, mood in zip(clause.words, clause.moods, strict=True):
                    wording = clause.text[word.start : word.end]
                    if _DENIAL.fullmatch(wording):
                        yield _Claim("negation", "", True)
                    elif not _GRAMMAR.fullmatch(wording):
                        key = (word.role == "site" and self._rules.part(wording)) or word.key
                        yield _Claim(word.role, key, mood == "denied")
