"""Read the findings that a section asserts. Training, verifying and scoring all use this."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from foreread.errors import SettingsError
from foreread.language.parse.clauses import Clause
from foreread.language.parse.phrases import Phrase, Term, phrases, site_of
from foreread.language.parse.scope import ABSENT
from foreread.language.parse.sentences import sentences
from foreread.language.rules.lexicon import Lexicon, extended, lexicon
from foreread.language.rules.words import QUALIFIERS, REASSURING, Word
from foreread.language.taxonomy.findings import OTHER, Finding, Taxonomy


class Mention(NamedTuple):
    """A phrase that states findings. `words` has the words of each, by its name."""

    phrase: Phrase
    findings: list[Finding]
    words: dict[str, list[Word]]

    @property
    def whole(self) -> bool:
        """Whether the findings account for all of its words."""
        return set(self.phrase.content) <= {word for own in self.words.values() for word in own}


@dataclass(frozen=True, slots=True)
class Reading:
    """What one clause asserts."""

    clause: Clause
    mentions: tuple[Mention, ...]
    introduced: tuple[Finding, ...]  # not "the nodule" of "the nodule has calcification"
    # Each side, place, grade or count, with the finding that it describes, if any.
    qualifiers: tuple[tuple[Word, Finding | None], ...]
    other: bool  # it holds something that is neither known to be normal nor in the taxonomy

    @property
    def findings(self) -> tuple[Finding, ...]:
        named = {f.name: f for mention in self.mentions for f in mention.findings}
        return tuple(named.values())

    @property
    def labels(self) -> set[str]:
        qualified = {
            finding.label(key)
            for word, finding in self.qualifiers
            for key in word.key.split()
            if finding and key in finding.qualifiers
        }
        return {f.name for f in self.findings} | qualified | ({OTHER} if self.other else set())


class _Entry(NamedTuple):
    """A finding that a term stands for, where it is said of `site`."""

    finding: Finding
    site: str | None


class Labeller:
    """Reads one section's text with that section's part of the taxonomy."""

    def __init__(self, taxonomy: Taxonomy, section: str) -> None:
        rules = taxonomy.rules
        self.lexicon = extended(rules, heading=section)
        self._entries: dict[Term, list[_Entry]] = defaultdict(list)
        self._rank = {f.name: (bool(f.feature_of), n) for n, f in enumerate(taxonomy.of(section))}
        for finding in taxonomy.of(section):
            for wording in finding.terms:
                _check_term(wording, taxonomy)
                phrase = phrase_of(wording, rules)
                sites = [phrase.site] if phrase.site else []
                if not (sites and phrase.only_deviates and finding.site is None):
                    sites.insert(0, finding.site)  # type: ignore[arg-type]
                if not phrase.site and lexicon(taxonomy.language).sites(wording):
                    sites = [None]  # type: ignore[list-item]  # it is read whole, site and all
                self._entries[phrase.term] += [_Entry(finding, s) for s in dict.fromkeys(sites)]
        # With a grade, as in "trace regurgitation", normal wording overrules a finding's term.
        self._normal: set[tuple[Term, frozenset[str]]] = {
            (phrase.term, clause.grades)
            for wording in (*taxonomy.normal_wording, *taxonomy.measurements)
            for clause, here in phrases(wording, rules)
            for phrase in here
            if clause.grades or phrase.term not in self._entries
        }
        self.read = lru_cache(maxsize=50_000)(self._read)
        self._labels = lru_cache(maxsize=50_000)(self._line_labels)

    def labels(self, text: str) -> set[str]:
        """The labels of blanked text."""
        return set[str]().union(*map(self._labels, text.splitlines()))

    def readings(self, text: str) -> list[Reading]:
        return [reading for s in sentences(text, self.lexicon) for reading in self.read(s)]

    def denied(self, clause: Clause, site: str | None) -> tuple[str, ...]:
        """The findings that a clause about `site` rules out: "no nodule", or "regular"."""
        read = (phrase for _, here in phrases(clause.text, self.lexicon) for phrase in here)
        terms = [(phrase.term, phrase.site) for phrase in read if phrase.mood == "denied"] + [
            ((f"not {word.key}",), site_of(clause, (word,), self.lexicon))
            for word in clause.words
            if word.role in REASSURING
        ]
        findings = (self._finding(term, named or site) for term, named in terms)
        return tuple(finding.name for finding in findings if finding)

    def _line_labels(self, line: str) -> frozenset[str]:
        return frozenset(label for reading in self.readings(line) for label in reading.labels)

    def _read(self, sentence: str) -> tuple[Reading, ...]:
        readings: list[Reading] = []
        subject: Finding | None = None
        for clause, here in phrases(sentence, self.lexicon):
            stated = [self.match(p) for p in here if p.is_stated and not self._is_normal(p, clause)]
            mentions = [mention for mention in stated if mention.findings]
            unnamed = any(not m.findings and m.phrase.needs_a_name for m in stated)
            unnamed |= any(self._is_missing(phrase, clause) for phrase in here)
            readings.append(
                Reading(
                    clause=clause,
                    mentions=tuple(mentions),
                    introduced=_introduced(clause, mentions),
                    qualifiers=tuple(
                        (word, _described(word, clause, mentions, None if unnamed else subject))
                        for word in clause.words
                        if word.role in QUALIFIERS
                    ),
                    other=unnamed,
                )
            )
            leads = (mention.findings[0] for mention in mentions)
            subject = next((lead for lead in leads if not (lead.feature_of or lead.slot)), subject)
        return tuple(readings)

    def _is_normal(self, phrase: Phrase, clause: Clause) -> bool:
        if phrase.mood == "normal" and any(
            word.role == "normal" and word.end <= phrase.words[0].start for word in clause.words
        ):
            return True  # "physiological free fluid" is not the finding "free fluid"
        return any((phrase.term, grades) in self._normal for grades in (frozenset(), clause.grades))

    def _is_missing(self, phrase: Phrase, clause: Clause) -> bool:
        """ "The X is absent" says that there should be an X, unless X is a known finding."""
        if phrase.mood != "denied" or clause.has("negation", "comparison", "colon"):
            return False
        cue = next((w for w in clause.words if w.role == "absence"), None)
        if cue is None or cue.key not in (ABSENT, "miss") or self.match(phrase).findings:
            return False
        wording = clause.text[phrase.words[0].start : phrase.words[-1].end]
        expected = clause.words[0].role == "definite" or cue.end <= phrase.words[0].start
        return expected and not phrase.only_deviates and not self.lexicon.names_disease(wording)

    def match(self, phrase: Phrase) -> Mention:
        """The findings in a phrase, the main one first."""
        findings: list[Finding] = []
        words: dict[str, list[Word]] = {}
        covered: set[int] = set()
        for start, end in sorted(phrase.parts(), key=lambda part: part[0] - part[1]):
            finding = self._finding(phrase.term[start:end], phrase.site)
            # "Category 4a" is one value of its slot, not also the "category 4" inside it.
            if finding and not (finding.slot and start in covered):
                findings.append(finding)
                words.setdefault(finding.name, phrase.content[start:end])
                covered.update(range(start, end))
        findings.sort(key=lambda finding: self._rank[finding.name])
        return Mention(phrase, findings, words)

    def _finding(self, term: Term, site: str | None) -> Finding | None:
        entries = self._entries.get(term, ())
        fitting = [e for e in entries if e.site == site] or [
            e for e in entries if e.site is None or (site is None and not e.finding.needs_site)
        ]
        return fitting[0].finding if fitting else None


def phrase_of(wording: str, rules: Lexicon) -> Phrase:
    """The one phrase that a taxonomy's term is, by that taxonomy's rules."""
    for _, here in phrases(wording, rules):
        for phrase in here:
            return phrase
    raise SettingsError(f"The taxonomy's term '{wording}' has no word in it.")


def _check_term(wording: str, taxonomy: Taxonomy) -> None:
    roles = {word.role for word in lexicon(taxonomy.language).scan(wording)}
    if "side" in roles and roles <= {"side", "site"}:
        raise SettingsError(
            f"The taxonomy's term '{wording}' has only organ and side words, so it would match "
            "healthy organs too. Add the word that says what is wrong."
        )


def _introduced(clause: Clause, mentions: list[Mention]) -> tuple[Finding, ...]:
    if not mentions or clause.reassures or clause.has("refers_back"):
        return ()
    last = mentions[-1].phrase.words[0].start
    verbs = (w.start for w in clause.words if w.role in ("verb", "seeing", "showing"))
    verb = max((start for start in verbs if start < last), default=-1)
    named = {f.name: f for m in mentions if m.phrase.words[0].start > verb for f in m.findings}
    return tuple(named.values())


def _described(
    word: Word, clause: Clause, mentions: list[Mention], subject: Finding | None
) -> Finding | None:
    """A qualifier describes the finding after it, or else the one before."""
    if word not in clause.stated:
        return None
    described = [m for m in mentions if m.phrase.words[0].role != "value"]
    if not described:
        of_flow = word.role == "grade" and clause.has("healthy")  # "with slight blood flow"
        return None if clause.reassures or of_flow else subject
    after = [m.findings[0] for m in described if m.phrase.words[-1].end >= word.end]
    if not after:
        return described[-1].findings[0]
    # The "left" of "left cystic and solid nodule" is the nodule's.
    return next((finding for finding in after if finding.name in after[0].feature_of), after[0])
