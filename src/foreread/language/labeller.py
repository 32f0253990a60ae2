"""Read the findings that a section asserts. Training, verifying and scoring all use this."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from foreread.errors import SettingsError
from foreread.language.parse.clauses import Clause, sentences
from foreread.language.parse.phrases import Phrase, Term, phrases, site_of
from foreread.language.privacy.blanks import WITHHELD
from foreread.language.rules.lexicon import QUALIFIERS, Lexicon, Word, lexicon
from foreread.language.taxonomy.findings import OTHER, Finding, Taxonomy


@dataclass(frozen=True, slots=True)
class Reading:
    """What one clause asserts."""

    clause: Clause
    findings: tuple[Finding, ...]
    introduced: tuple[Finding, ...]  # not "the nodule" of "the nodule has calcification"
    # Each side, place, grade or count, with the finding that it describes, if any.
    qualifiers: tuple[tuple[Word, Finding | None], ...]
    other: bool  # it asserts something that the taxonomy does not name
    embellished: bool  # it adds words to a finding that no label stands for

    @property
    def labels(self) -> set[str]:
        qualified = {
            finding.label(key)
            for word, finding in self.qualifiers
            for key in word.key.split()
            if finding and key in finding.qualifiers
        }
        return {f.name for f in self.findings} | qualified | ({OTHER} if self.other else set())


class Labeller:
    """Reads one section's text with that section's part of the taxonomy."""

    def __init__(self, taxonomy: Taxonomy, section: str) -> None:
        self.lexicon = lexicon(taxonomy.language)
        self._findings: dict[Term, list[Finding]] = defaultdict(list)
        self._rank = {f.name: (bool(f.feature_of), n) for n, f in enumerate(taxonomy.of(section))}
        for finding in taxonomy.of(section):
            for wording in finding.terms:
                self._findings[term_of(wording, self.lexicon)].append(finding)
        self._normal = {
            phrase.term
            for wording in taxonomy.normal_wording
            for _, found in phrases(wording, self.lexicon)
            for phrase in found
        } - self._findings.keys()
        self.read = lru_cache(maxsize=20_000)(self._read)

    def labels(self, text: str) -> set[str]:
        """The labels of blanked text."""
        read = (reading for s in sentences(text, self.lexicon) for reading in self.read(s))
        return {label for reading in read for label in reading.labels}

    def denied(self, clause: Clause, site: str | None) -> tuple[str, ...]:
        """The findings that a clause about `site` rules out: "no nodule", or "regular"."""
        negated = (
            p for _, found in phrases(clause.text, self.lexicon) for p in found if not p.asserted
        )
        terms = [(phrase.term, phrase.site) for phrase in negated] + [
            ((f"not {word.key}",), site_of(clause, (word,), self.lexicon))
            for word in clause.words
            if word.role == "normal"
        ]
        found = (_at_site(self._findings.get(term, ()), own or site) for term, own in terms)
        return tuple(finding.name for finding in found if finding)

    def _read(self, sentence: str) -> tuple[Reading, ...]:
        readings = []
        subject: Finding | None = None
        for clause, found in phrases(sentence, self.lexicon):
            asserted = [p for p in found if p.asserted and p.term not in self._normal]
            matches = [(phrase, *self._match(phrase)) for phrase in asserted]
            heads = [(phrase, findings[0]) for phrase, findings, _ in matches if findings]
            unnamed = [p for p, findings, _ in matches if not findings and is_wording(p)]
            withheld = any(word.key == WITHHELD for word in clause.words)
            readings.append(
                Reading(
                    clause=clause,
                    findings=tuple(
                        dict.fromkeys(f for _, findings, _ in matches for f in findings)
                    ),
                    introduced=_introduced(
                        clause, [(p, found) for p, found, _ in matches if found]
                    ),
                    qualifiers=tuple(
                        (word, _described(word, clause, heads, None if unnamed else subject))
                        for word in clause.words
                        if word.role in QUALIFIERS
                    ),
                    other=not clause.reassures and bool(unnamed or (withheld and not heads)),
                    embellished=any(findings and not whole for _, findings, whole in matches),
                )
            )
            subject = next((head for _, head in heads if not head.feature_of), subject)
        return tuple(readings)

    def _match(self, phrase: Phrase) -> tuple[list[Finding], bool]:
        """The findings in a phrase, the main one first, and whether they account for all of it."""
        found, covered = [], set[int]()
        for start, end in parts(phrase):
            if finding := _at_site(self._findings.get(phrase.term[start:end], ()), phrase.site):
                found.append(finding)
                covered.update(range(start, end))
        return sorted(found, key=lambda f: self._rank[f.name]), len(covered) == len(phrase.term)


def parts(phrase: Phrase) -> Iterator[tuple[int, int]]:
    """The slices of a phrase's term that may name a finding."""
    content = phrase.content
    for start in range(len(content)):
        for end in range(start + 1, min(start + 12, len(content)) + 1):
            if phrase.only_deviates or any(word.role == "plain" for word in content[start:end]):
                yield start, end


def is_wording(phrase: Phrase) -> bool:
    """A stray letter or character names nothing."""
    return phrase.only_deviates or len("".join(phrase.term)) > 1


def names_something(wording: str, rules: Lexicon) -> bool:
    """Whether a wording is one asserted phrase, as a taxonomy's terms must be to match."""
    found = [phrase for _, here in phrases(wording, rules) for phrase in here]
    return "[" not in wording and len(found) == 1 and found[0].asserted


def term_of(wording: str, rules: Lexicon) -> Term:
    term = tuple(key for _, found in phrases(wording, rules) for p in found for key in p.term)
    if not term:
        raise SettingsError(
            f"The taxonomy's term '{wording}' has only organ, side or filler words, so it would "
            "match nothing. Add the word that says what is wrong."
        )
    return term


def _at_site(findings: Sequence[Finding], site: str | None) -> Finding | None:
    fitting = [f for f in findings if f.site == site] or [
        f for f in findings if f.site is None or (site is None and not f.needs_site)
    ]
    return fitting[0] if fitting else None


def _introduced(
    clause: Clause, mentions: list[tuple[Phrase, list[Finding]]]
) -> tuple[Finding, ...]:
    if not mentions or clause.reassures or clause.has("refers_back"):
        return ()
    last = mentions[-1][0].words[0].start
    verb = max((w.start for w in clause.words if w.role == "verb" and w.start < last), default=-1)
    return tuple(
        dict.fromkeys(f for p, found in mentions if p.words[0].start > verb for f in found)
    )


def _described(
    word: Word, clause: Clause, heads: list[tuple[Phrase, Finding]], subject: Finding | None
) -> Finding | None:
    """A qualifier describes the finding after it, or else the one before."""
    if word not in clause.words[: clause.asserted]:
        return None
    if not heads:
        return None if clause.reassures else subject
    return next((head for phrase, head in heads if phrase.words[-1].end >= word.end), heads[-1][1])
