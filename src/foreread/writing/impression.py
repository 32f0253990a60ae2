"""The closing impression: the abnormal findings of all sections, or that there are none."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from foreread.draft import CHECK, DraftSection, SectionState, Statement, headed
from foreread.evidence import EVEN_ODDS, Verdict
from foreread.language.layout.sections import Section
from foreread.language.parse.clauses import clauses
from foreread.language.parse.sentences import sentences
from foreread.language.privacy.blanks import BLANK
from foreread.language.rules.lexicon import Lexicon
from foreread.language.taxonomy.findings import Taxonomy
from foreread.writing.composer.findings import FindingWriter, Worded
from foreread.writing.composer.joining import Piece, joined, sentences_of
from foreread.writing.phrasebook.book import Phrasebook
from foreread.writing.verifier import Verifier

# A normal variant or a category is concluded if the impression has it in this share of its cases.
_USUALLY = 0.5


class Concluder:
    """Words one section's findings as the archive's impressions do."""

    def __init__(
        self,
        section: Section,
        book: Phrasebook,
        cases: Sequence[str],
        taxonomy: Taxonomy,
        verifier: Verifier,
    ) -> None:
        self._section, self._book, self._rules = section, book, taxonomy.rules
        self._abnormal = taxonomy.abnormal(section.name)
        others = [finding for finding in taxonomy.findings if finding.section != section.name]
        self._among_others, self._shared = bool(others), {finding.name for finding in others}
        # Of what two sections share, an impression may name the other's side or organ.
        usable = {n: e for n, e in book.conclusions.items() if e.wordings and n not in self._shared}
        self._writer = FindingWriter(usable, cases, taxonomy, section.name, verifier)

    def conclude(self, verdict: Verdict, body: FindingWriter) -> list[Statement]:
        """What the archive has no conclusion for is given by the first clause that states it."""
        own = [worded for worded in self._writer.write(verdict) if worded.statement.cases]
        said = {name for worded in own for name in worded.statement.findings}
        leads = [
            worded.lead
            for worded in body.write(verdict)
            if said.isdisjoint(worded.lead.findings[:1])
            and not self._abnormal.isdisjoint(worded.lead.findings)
        ]
        statements = [
            self._with_organ(worded.statement, worded.lead)
            for worded in filter(self._is_concluded, own)
            if not any(set(worded.statement.findings) < set(lead.findings) for lead in leads)
        ]
        statements += [self._with_organ(lead, lead) for lead in leads]
        if not statements and verdict.abnormal >= EVEN_ODDS:
            mark = f"[describe: {self._section.name if self._among_others else 'findings'}]"
            statements = [Statement(mark, "blank", None, "images")]
        unread = (
            Statement(f"[{words}]", "blank", None, "clinician") for words in verdict.told.unread
        )
        return [*statements, *unread]

    def _is_concluded(self, worded: Worded) -> bool:
        stated = self._book.styles[0].entries.get(worded.subject)
        concluded = self._book.conclusions[worded.subject].cases
        usual = concluded >= _USUALLY * (stated.cases if stated else 0)
        return usual or not self._abnormal.isdisjoint(worded.statement.findings)

    def _with_organ(self, statement: Statement, lead: Statement) -> Statement:
        """Away from its heading, "Enlarged" must say what is, and "Cyst in the tail" of what."""
        roles = {word.role for word in self._rules.scan(BLANK.sub("", lead.text))}
        named = {site for name in lead.findings[:1] for site in self._rules.sites(name)}
        vague = statement.findings and (
            roles.isdisjoint(("site", "plain", "operation", "value"))
            or not named <= set(self._rules.sites(statement.text))
        )
        if self._among_others and (vague or not self._shared.isdisjoint(statement.findings)):
            return replace(statement, text=headed(self._section.name, statement.text))
        return statement


def usual_all_clear(
    impressions: Iterable[tuple[str, str]], rules: Lexicon, min_patients: int
) -> str:
    """How the archive closes a report with no finding. `impressions` are (patient, text)."""
    used = Counter(
        s.strip() for _, s in {(p, s) for p, text in impressions for s in sentences(text, rules)}
    )
    for sentence, patients in sorted(used.items(), key=lambda item: (-item[1], item[0])):
        impersonal = not BLANK.search(sentence) and all(
            clause.reassures and not clause.is_aside and not clause.has("side")
            for clause in clauses(sentence, rules)
        )
        if patients >= min_patients and impersonal:
            return sentence
    return rules.nothing_found + rules.stop.strip()


def write_impression(
    heading: str,
    sections: Sequence[DraftSection],
    conclusions: Sequence[Statement],
    taxonomy: Taxonomy,
    all_clear: str,
) -> DraftSection:
    rules, states = taxonomy.rules, {section.state for section in sections}
    abnormal = set[str]().union(*(taxonomy.abnormal(section.name) for section in sections))
    found = any(
        not abnormal.isdisjoint(s.findings) or (s.kind == "blank" and not s.slots)
        for s in conclusions
    )
    state: SectionState = (
        "uncertain" if "uncertain" in states else "abnormal" if found else "normal"
    )
    confidence = min(s.confidence for s in sections if s.confidence is not None)
    if not found:
        # The archive's "normal study" would vouch for organs that nobody looked at.
        words = rules.nothing_found_so_far if "not_assessed" in states else all_clear.rstrip(".。")
        conclusions = [Statement(words, "normal", confidence, "images"), *conclusions]
    statements = joined([Piece(s, rules.stop, None, 0) for s in conclusions], rules, True)
    text = rules.space.join(statement.text for statement in statements)
    named = {name for statement in statements for name in statement.findings}
    return DraftSection(
        heading=heading,
        name=heading,
        state=state,
        confidence=confidence,
        findings=tuple(f for section in sections for f in section.findings if f.name in named),
        sentences=tuple(sentences_of(statements, rules)),
        statements=tuple(statements),
        text=f"{CHECK} {text}" if state == "uncertain" else text,
        doubts=("It rests on an uncertain section.",) if state == "uncertain" else (),
    )
