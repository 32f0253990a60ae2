"""Read a statement with the labeller that training used, and hold it to the evidence."""

from collections import Counter
from collections.abc import Set

from foreread.language.labeller import Labeller
from foreread.language.parse.clauses import clauses
from foreread.language.parse.sentences import sentences
from foreread.language.privacy.blanks import BLANK, IDENTIFYING
from foreread.language.rules.words import CONTENT, QUALIFIERS, REASSURING
from foreread.language.taxonomy.findings import Taxonomy

# The roles of the words that a sentence claims something with. The others are its grammar.
_CLAIMING = (*CONTENT, *QUALIFIERS, *REASSURING, "site", "aspect", "hedge", "history", "disorder")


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
        if self.labels(text, site) != labels or _blanks(text) != _blanks(original):
            return False
        terms = (term for label in labels for term in self._terms.get(label, ()))
        said, meant = self._claims(text), self._claims(original)
        synonyms = set[tuple[str, bool]]().union(*map(self._claims, terms))
        return meant - synonyms <= said <= meant | synonyms

    def _claims(self, text: str) -> set[tuple[str, bool]]:
        """Each word that claims something, and whether it is denied."""
        claims = set()
        for sentence in sentences(BLANK.sub("[blank]", text), self._rules):
            for clause in clauses(sentence, self._rules):
                for word, mood in zip(clause.words, clause.moods, strict=True):
                    wording = clause.text[word.start : word.end]
                    if word.role in _CLAIMING or clause.is_aside:
                        key = (word.role == "site" and self._rules.part(wording)) or word.key
                        claims.add((key, mood == "denied"))
        return claims


def _blanks(text: str) -> Counter[str]:
    return Counter(BLANK.findall(text))
