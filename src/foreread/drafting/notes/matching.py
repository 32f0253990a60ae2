"""Which findings a phrase of the notes means, and in which section."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from foreread.drafting.notes.shorthand import Shorthand
from foreread.language.labeller import Labeller
from foreread.language.layout.sections import Layout
from foreread.language.parse.clauses import Clause
from foreread.language.parse.phrases import Phrase
from foreread.language.rules.words import Word
from foreread.language.taxonomy.findings import Finding, Taxonomy


class Context(NamedTuple):
    """The sections that have images, that of the last heading, and that of the last finding."""

    imaged: Collection[str]
    heading: str | None
    last: str | None


class Match(NamedTuple):
    """Findings of one section, the main one first, and the words that state or deny them."""

    findings: list[Finding]
    words: set[Word]
    denied: bool


def with_adjectives(matches: Sequence[Match]) -> list[Match]:
    """Each feature joined to the finding after it, as in "cystic and solid nodule"."""
    joined: list[Match] = []
    for match in reversed(matches):
        head = joined[0] if joined and not (match.denied or joined[0].denied) else None
        if head and head.findings[0].name in match.findings[0].feature_of:
            joined[0] = Match(head.findings + match.findings, head.words | match.words, False)
        else:
            joined.insert(0, match)
    return joined


class Matcher:
    """Looks a phrase up in every section's part of the taxonomy."""

    def __init__(self, layout: Layout, taxonomy: Taxonomy) -> None:
        self.labellers = {s.name: Labeller(taxonomy, s.name) for s in layout.sections}
        self._rules, self._shorthand = taxonomy.rules, Shorthand(taxonomy)
        self._findings = taxonomy.findings
        self._sites = {section.name: set(section.sites) for section in layout.sections}

    def named(self, text: str, words: Sequence[Word], context: Context) -> list[Finding]:
        """The finding with exactly this name, after any that the name makes it a kind of."""
        for finding in self._in_one_section(self._shorthand.named(text), words, context):
            return self._with_kinds(finding)
        return []

    def _with_kinds(self, finding: Finding) -> list[Finding]:
        readings = self.labellers[finding.section].readings(finding.name)
        return [*(f for r in readings for f in r.findings if f.name in finding.feature_of), finding]

    def sections_with(self, words: Sequence[Word]) -> list[str]:
        """The sections that words which were not understood may belong to."""
        named = {word.key for word in words if word.role == "site"}
        nouns = {word.key for word in words if word.role == "plain"}
        worded = {
            finding.section
            for finding in self._findings
            if nouns and nouns <= {w.key for term in finding.terms for w in self._rules.scan(term)}
        }
        sited = [name for name, sites in self._sites.items() if not named.isdisjoint(sites)]
        return sited or list(worded) * (len(worded) == 1)

    def match(self, phrase: Phrase, clause: Clause, context: Context) -> Match | None:
        if phrase.mood in ("aside", "normal"):
            return None
        denied, own = phrase.mood == "denied", [w for w in phrase.words if w.role != "grade"]
        wording = clause.text[own[0].start : own[-1].end]
        if named := self.named(wording, clause.words, context):
            return Match(named, set(own), denied)
        mentions = [labeller.match(phrase) for labeller in self.labellers.values()]
        mentions = [mention for mention in mentions if mention.whole] or mentions
        found = [finding for mention in mentions for finding in mention.findings]
        findings = self._in_one_section(found, clause.words, context)
        mention = next((m for m in mentions if findings and m.findings[:1] == findings[:1]), None)
        if not (mention and mention.whole):
            meant = self._in_one_section(self._shorthand.meant(wording), clause.words, context)
            if len(meant) == 1:
                return Match(self._with_kinds(meant[0]), set(own), denied)
        if mention is None or (denied and not mention.whole):
            return None
        terms = [text for finding in mention.findings for text in (finding.name, *finding.terms)]
        usual = {
            word
            for word in own
            if any(clause.text[word.start : word.end].lower() in term.lower() for term in terms)
        }
        said = {word for words in mention.words.values() for word in words}
        return Match(mention.findings, said | usual, denied)

    def sites(self, finding: Finding) -> set[str]:
        """The organs that may be named beside a finding and add nothing to it."""
        organ = self._rules.organ(finding.site)
        return (
            {organ} if organ else {*self._sites[finding.section], *self._rules.sites(finding.name)}
        )

    def names_section(self, word: Word, finding: Finding) -> bool:
        """With a section "Left eye", a side says which section is meant and nothing more."""
        sides = (own.key for own in self._rules.scan(finding.section) if own.role == "side")
        return word.role == "side" and word.key in sides

    def _in_one_section(
        self, findings: list[Finding], words: Sequence[Word], context: Context
    ) -> list[Finding]:
        """Those of the one section that can be meant, and none if that is open."""
        named = {word.key for word in words if word.role == "site"}

        def is_elsewhere(finding: Finding) -> bool:
            known = self.sites(finding) | self._sites[finding.section]
            sided = any(word.role == "side" for word in self._rules.scan(finding.section))
            sides = [word for word in words if word.role == "side"]
            other_side = sided and sides and not any(self.names_section(w, finding) for w in sides)
            return bool(other_side or (named and known and named.isdisjoint(known)))

        findings = [finding for finding in findings if not is_elsewhere(finding)]
        preferences: tuple[Callable[[Finding], bool], ...] = (
            lambda finding: not named.isdisjoint(self.sites(finding)),
            lambda finding: finding.section == context.heading,
            lambda f: bool(f.feature_of or f.slot) and f.section == context.last,
            lambda finding: finding.section in context.imaged,
        )
        for preferred in preferences:
            findings = list(filter(preferred, findings)) or findings
        return findings if len({finding.section for finding in findings}) == 1 else []
