"""The statements of a section's findings, each in the archive's usual wording for it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from foreread.draft import Choice, Slot, Statement
from foreread.evidence import EVEN_ODDS, SURE_CHOICE, Claim, Verdict
from foreread.language.rules.words import QUALIFIERS
from foreread.language.taxonomy.findings import OTHER, Taxonomy, qualified
from foreread.writing.composer.choosing import Chooser, bare, qualifier_parts
from foreread.writing.composer.filling import Fact, Filled, Part, Wanted, agreeing
from foreread.writing.phrasebook.entries import Entry
from foreread.writing.phrasebook.lines import Gap
from foreread.writing.verifier import Verifier

# Wordings that the verifier reads before the finding's bare name is taken.
_ATTEMPTS = 8
# A lesion is called "well defined" only if the images make the opposite this much rarer than it is
# in the archive. That most lesions are is no evidence about this one.
_SEEN_AGAINST = 0.5
# What fewer of a finding's lesions have than this needs no such evidence against it.
_RARE = 0.02
# Another finding is written into a statement if this share of its own cases have it there.
_USUALLY = 0.5


class Worded(NamedTuple):
    """A finding's statement, without its stop. `lead` is its first clause alone."""

    subject: str
    statement: Statement
    lead: Statement


class _Scope(NamedTuple):
    """The other findings that a statement may have.

    It is where the `joined` belong. It may deny each of `doubts` up to that probability.
    """

    joined: frozenset[str]
    doubts: dict[str, float]


class FindingWriter:
    """Words the claims of one section with a set of entries: the report's, or the impression's."""

    def __init__(
        self,
        entries: Mapping[str, Entry],
        cases: Sequence[str],
        taxonomy: Taxonomy,
        section: str,
        verifier: Verifier,
    ) -> None:
        self._entries, self._cases, self._verifier = entries, cases, verifier
        self._rules, self._labels = taxonomy.rules, taxonomy.labels(section)
        self._findings = {finding.name: finding for finding in taxonomy.of(section)}
        self._slots = {name: finding.slot for name, finding in self._findings.items()}
        self._chooser = lru_cache(maxsize=None)(
            lambda subject: Chooser(entries[subject], self._slots, self._rules)
        )
        self._scope = lru_cache(maxsize=None)(self._scope_of)
        self._best = lru_cache(maxsize=4096)(self._choose)

    def write(self, verdict: Verdict) -> list[Worded]:
        """A statement for each claim that no other's covers, and for each slot that is open."""
        claims = [claim for claim in verdict.claims if claim.finding != OTHER]
        joined = {c: self._scope(self.subject(c.finding), c.finding).joined for c in claims}

        def is_guest(claim: Claim) -> bool:
            hosts = [c for c in claims if claim.finding in joined[c] | c.features]
            return any(host.finding not in joined[claim] for host in hosts)

        written, covered, slots = list[Worded](), set[str](), set[str]()
        for claim in sorted(claims, key=is_guest):
            if claim.finding not in covered or claim.apart:
                subject = self.subject(claim.finding)
                filled = self._best(self._wanted(subject, claim, verdict, covered))
                covered |= {name for name, _ in filled.facts}
                slots |= {part.gap.finding for part in filled.parts if part.gap}
                written.append(self._worded(subject, filled, claim, verdict))
        for slot in dict.fromkeys(self._slots.values()):
            values = [name for name, own in self._slots.items() if own == slot]
            chance = min(sum(verdict.chances[name] for name in values), 1)
            is_open = slot not in slots and covered.isdisjoint(values) and chance >= EVEN_ODDS
            if slot and slot in self._entries and is_open:
                claim = Claim(slot, chance, "images")
                filled = self._best(self._wanted(slot, claim, verdict, covered))
                written += [self._worded(slot, filled, claim, verdict)] if filled.lines else []
        return written

    def subject(self, name: str) -> str:
        """What a finding's wordings are listed under."""
        slot = self._slots.get(name)
        return slot if slot and slot in self._entries else name

    def _wanted(self, subject: str, claim: Claim, verdict: Verdict, covered: set[str]) -> Wanted:
        scope = self._scope(subject, claim.finding)
        own = claim.features if claim.apart else (scope.joined | claim.features) - covered
        guests = [
            c for c in verdict.claims if c.finding in own and not (c.hedge or c.sizes or c.unread)
        ]
        facts = frozenset(
            (c.finding, key)
            for c in (claim, *guests)
            for key in ("", *c.qualifiers)
            if c.finding in self._findings
        )
        # Of several lesions in the notes, one does not have what is said only of another.
        others = verdict.stated - own if claim.apart else frozenset()
        absent = (
            name
            for name, doubt in scope.doubts.items()
            if verdict.chances[name] <= doubt * claim.probability or name in others
        )
        return Wanted(
            subject=subject,
            facts=facts,
            # Words that were not understood may say the opposite of any usual description.
            absent=frozenset(() if claim.unread or verdict.told.unread else absent),
            dictated=any(noted.finding == claim.finding for noted in verdict.told.noted),
            sizes=len(claim.sizes),
        )

    def _scope_of(self, subject: str, name: str) -> _Scope:
        features = {f.name for f in self._findings.values() if name in f.feature_of}
        if (entry := self._entries.get(subject)) is None:
            return _Scope(frozenset(features), {})
        hosted = {
            other
            for other, rate in entry.rates.items()
            if (own := self._entries.get(self.subject(other))) is None
            or rate * entry.cases >= _USUALLY * own.cases
        }
        gaps = (gap for line in entry.lines for gap in line.gaps if gap.kind == "descriptor")
        described = {finding for gap in gaps for finding in (*gap.denies, *gap.values)}
        return _Scope(
            joined=frozenset((features | hosted) - {name}),
            doubts={finding: _least_doubt(entry.rates.get(finding)) for finding in described},
        )

    def _choose(self, wanted: Wanted) -> Filled:
        subject, stated = wanted.subject, _labels(wanted.facts)
        site = self._findings[subject].site if subject in self._findings else None
        ranked = self._chooser(subject).ranked(wanted) if subject in self._entries else iter(())
        for filled in islice(ranked, _ATTEMPTS):
            if self._verifier.allows(filled.claimed, site, stated):
                return self._completed(filled, wanted)
        names = sorted(name for name, _ in wanted.facts if self.subject(name) == subject)
        if not names:
            return Filled()
        named = wanted._replace(subject=names[0])
        known = names[0] in self._entries
        plain = self._chooser(names[0]).bare(named) if known else bare(named, self._rules)
        if self._rules.is_adjective(names[0]):
            plain.lines[0][1].append(Part(f" {site or '[blank]'}"))
        return self._completed(plain, wanted)

    def _completed(self, filled: Filled, wanted: Wanted) -> Filled:
        """With whatever its wording has no place for, in parentheses after the lead."""
        offered = {(p.gap.finding, p.gap.kind) for p in filled.parts if p.gap}
        unsaid = frozenset(
            (name, key)
            for name, key in wanted.facts - filled.facts
            if key and (name, "") in filled.facts
            if (name, self._rules.kind_of(key)) not in offered
        )
        added = []
        for name in sorted({name for name, _ in unsaid}):
            own = [
                p for kind in QUALIFIERS for p in qualifier_parts(unsaid, name, kind, self._rules)
            ]
            if self.subject(name) != wanted.subject:  # they are not the lead's
                term = self._rules.space + self._findings[name].terms[0]
                own[-1] = own[-1]._replace(text=own[-1].text + term)
            added += own
        listed_already = "".join(part.text for part in filled.parts if part.gap and not part.filled)
        features = {
            (name, "")
            for name, key in wanted.facts - filled.facts
            if not key and wanted.subject in self._findings[name].feature_of
        }
        for name, _ in sorted(features):
            if (term := self._findings[name].terms[0]) not in listed_already:
                added.append(Part(term, Gap(0, 0, "descriptor", wanted.subject, (name,)), True))
        if not added:
            return replace(filled, facts=filled.facts | features)
        opening, closing = (" (", ")") if self._rules.space else "（）"
        listed = [piece for part in added for piece in (Part(self._rules.comma), part)][1:]
        (line, parts), *rest = filled.lines
        lead = line, [*parts, Part(opening), *listed, Part(closing)]
        return Filled([lead, *rest], filled.facts | unsaid | features, filled.changes, filled.cases)

    def _worded(self, subject: str, filled: Filled, claim: Claim, verdict: Verdict) -> Worded:
        def statement(parts: list[Part], facts: set[Fact]) -> Statement:
            stated = _labels(facts)
            return Statement(
                text="".join(part.text for part in parts),
                kind="finding" if facts else "blank",
                probability=round(claim.probability, 3) if facts else None,
                source=claim.source,
                findings=tuple(label for label in self._labels if label in stated),
                slots=tuple(
                    self._slot(p, p.gap, claim, verdict) for p in parts if p.gap and p.text
                ),
                cases=tuple(self._cases[case] for case in filled.cases),
            )

        parts = list(self._with_notes(filled.parts, claim))
        lead = parts[: len(filled.lines[0][1]) + bool(claim.hedge)]
        said = self._verifier.labels("".join(part.text for part in lead)) | {claim.finding}
        facts = {fact for fact in filled.facts if _labels([fact]) <= said}
        return Worded(subject, statement(parts, filled.facts), statement(lead, facts))

    def _with_notes(self, parts: Sequence[Part], claim: Claim) -> Iterator[Part]:
        """With the clinician's hedge, and their sizes in the blanks or else at the end."""
        sizes, measurement = list(claim.sizes), Gap(0, 0, "measurement", claim.finding)
        if claim.hedge:
            yield Part(claim.hedge + (": " if self._rules.space else "："))
        blanks = [part for part in parts if part.gap and part.gap.kind == "measurement"]
        for_size = [part for part in blanks if part.gap and part.gap.finding] or blanks
        for part, following in zip(parts, [*parts[1:], None], strict=True):
            sized = part in for_size and sizes
            if sizes and following in for_size:
                part = part._replace(text=agreeing(part.text, sizes[0], self._rules))
            yield Part(sizes.pop(0), part.gap, True) if sized else part
        for size in sizes:
            yield from (Part(self._rules.comma), Part(size, measurement, True))
        yield from (Part(f"{self._rules.space}[{words}]") for words in claim.unread)

    def _slot(self, part: Part, gap: Gap, claim: Claim, verdict: Verdict) -> Slot:
        choices = verdict.choices.get((gap.finding, gap.kind), ())
        labels = gap.values
        if gap.kind in QUALIFIERS:
            labels = tuple(qualified(gap.finding, key) for key in gap.values)
        elif gap.kind != "measurement":
            choices = self._choices(gap, claim, verdict)
        if not part.filled:
            return Slot(gap.kind, part.text, choices=choices)
        if gap.kind == "measurement" or (labels and verdict.chosen.issuperset(labels)):
            return Slot(gap.kind, part.text, part.text, 1.0, "clinician", choices)
        if gap.denies:
            chance = 1 - max(self._given(name, claim, verdict) for name in gap.denies)
        else:
            own = (choice.probability for choice in choices if set(choice.labels) == set(labels))
            chance = next(own, min(self._given(label, claim, verdict) for label in labels))
        return Slot(gap.kind, part.text, part.text, round(chance, 3), "images", choices)

    def _choices(self, gap: Gap, claim: Claim, verdict: Verdict) -> tuple[Choice, ...]:
        """The findings that could stand in a gap for a descriptor or a category."""
        entry = self._entries.get(self.subject(claim.finding))
        fillers = entry.fillers.get(gap.finding, ()) if entry and not gap.blank else ()
        names = dict.fromkeys([*gap.values, *gap.denies, *(n for own, _ in fillers for n in own)])
        choices = (Choice(n, round(self._given(n, claim, verdict), 3), (n,)) for n in names)
        return tuple(sorted(choices, key=lambda choice: -choice.probability))

    def _given(self, label: str, claim: Claim, verdict: Verdict) -> float:
        """A label's probability, if the claim is true. A category's is its own."""
        is_value = self.subject(claim.finding) != claim.finding or claim.finding not in self._slots
        return min(verdict.chances.get(label, 1) / (1 if is_value else claim.probability), 1)


def _labels(facts: Iterable[Fact]) -> set[str]:
    return {qualified(name, key) if key else name for name, key in facts}


def _least_doubt(rate: float | None) -> float:
    """The probability up to which a statement may deny what this share of its lesions have."""
    if rate is None or rate < _RARE:
        return 1 - SURE_CHOICE
    return min(1 - SURE_CHOICE, _SEEN_AGAINST * rate)
