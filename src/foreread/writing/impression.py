"""The closing impression: the abnormal findings of all sections, or that there are none."""

from collections import Counter
from collections.abc import Iterable, Sequence

from foreread.draft import CHECK, DraftSection, SectionState, Sentence
from foreread.language.parse.clauses import clauses
from foreread.language.parse.sentences import sentences
from foreread.language.privacy.blanks import BLANK
from foreread.language.rules.lexicon import Lexicon
from foreread.language.taxonomy.findings import OTHER, Taxonomy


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
    heading: str, sections: Sequence[DraftSection], taxonomy: Taxonomy, all_clear: str
) -> DraftSection:
    rules = taxonomy.rules
    written = [sentence for section in sections for sentence in _listed(section, taxonomy, rules)]
    states = {section.state for section in sections}
    state: SectionState = (
        "uncertain" if "uncertain" in states else "abnormal" if written else "normal"
    )
    if not written:
        # The archive's "normal study" would vouch for organs that nobody looked at.
        partial = rules.nothing_found_so_far + rules.stop.strip()
        written = [Sentence(partial if "not_assessed" in states else all_clear)]
    text = rules.space.join(sentence.text for sentence in written)
    named = {name for sentence in written for name in sentence.findings}
    return DraftSection(
        heading=heading,
        name=heading,
        state=state,
        confidence=min(s.confidence for s in sections if s.confidence is not None),
        findings=tuple(f for section in sections for f in section.findings if f.name in named),
        sentences=tuple(written),
        text=f"{CHECK} {text}" if state == "uncertain" else text,
        doubts=("It rests on an uncertain section.",) if state == "uncertain" else (),
    )


def _listed(section: DraftSection, taxonomy: Taxonomy, rules: Lexicon) -> list[Sentence]:
    stated = {finding.name for finding in section.findings}
    listed = []
    for finding in taxonomy.of(section.name):
        if finding.name in stated and not finding.variant and not finding.feature_of:
            sides = [side for side in rules.sides if finding.label(side) in stated]
            text = rules.space.join(filter(None, [rules.side_wording(sides), finding.name]))
            sources = (
                s
                for said in section.sentences
                if finding.name in said.findings
                for s in said.sources
            )
            listed.append(
                Sentence(
                    text[:1].upper() + text[1:] + rules.stop.strip(),
                    (finding.name, *map(finding.label, sides)),
                    tuple(dict.fromkeys(sources)),
                )
            )
    return listed + [said for said in section.sentences if OTHER in said.findings]
