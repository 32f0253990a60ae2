"""The default writer: a section's template, in which findings replace what they contradict."""

from collections.abc import Iterator, Sequence

from foreread.draft import Slot, Statement
from foreread.evidence import EVEN_ODDS, Verdict
from foreread.language.privacy.blanks import BLANK
from foreread.language.rules.words import REASSURING
from foreread.language.taxonomy.findings import OTHER, Taxonomy
from foreread.writing.composer.findings import FindingWriter, Worded
from foreread.writing.composer.joining import Piece, joined
from foreread.writing.phrasebook.book import Phrasebook
from foreread.writing.phrasebook.template import Normal, Placement, Routine
from foreread.writing.verifier import Verifier

# A style's own wordings of a finding are used only if it has this many cases of it.
_FEWEST_CASES = 10


class Composer:
    """Writes one section in one of its phrasebook's styles. `cases` are the archive cases' keys."""

    def __init__(
        self,
        book: Phrasebook,
        style: int,
        cases: Sequence[str],
        taxonomy: Taxonomy,
        section: str,
        verifier: Verifier,
    ) -> None:
        self._style, self._cases, self._rules = book.styles[style], cases, taxonomy.rules
        self._ends_with_stop = book.ends_with_stop
        entries = book.styles[0].entries | {
            subject: entry
            for subject, entry in self._style.entries.items()
            if entry.cases >= _FEWEST_CASES and entry.wordings
        }
        self._sites = {finding.name: finding.site for finding in taxonomy.of(section)}
        self._diseases = set(taxonomy.diseases(section))
        self._verifier = verifier
        self.findings = FindingWriter(entries, cases, taxonomy, section, verifier)

    def pieces(self, verdict: Verdict, imaged: bool = True) -> list[Piece]:
        """The section's statements in order. With no image, only the clinician's own are made."""
        pieces = [*self.found(verdict), *self._unnamed(verdict)]
        if imaged or verdict.told.all_normal:
            pieces += self._normal(verdict, {self._rules.organ(piece.site) for piece in pieces})
            pieces += self._companions(verdict)
        told = any(piece.statement.kind in ("finding", "blank") for piece in pieces)
        if imaged and not told and verdict.abnormal > EVEN_ODDS:
            # Something is likely wrong, so the least likely normal statement gives way.
            doubted = min(pieces, key=lambda piece: piece.statement.probability or 0, default=None)
            pieces = [piece for piece in pieces if piece is not doubted]
            pieces.append(self._asks(doubted and doubted.site, doubted.place if doubted else 0))
        elif imaged and not pieces:
            usual = Routine(self._rules.nothing_found, self._rules.stop, None, 0, (), ())
            pieces.append(self._routine(usual, 1 - verdict.abnormal, verdict))
        return sorted(pieces, key=lambda piece: piece.place)

    def found(self, verdict: Verdict) -> list[Piece]:
        return [self._finding(worded) for worded in self.findings.write(verdict)]

    def join(self, pieces: Sequence[Piece]) -> list[Statement]:
        return joined(pieces, self._rules, self._ends_with_stop)

    def _finding(self, worded: Worded) -> Piece:
        at = self._style.placements.get(worded.subject)
        if at is None:  # where the first statement that it displaces stood
            template = self._style.template
            displaced = (n.usual.place for n in template if worded.subject in n.displaced_by)
            place = next(displaced, len(template))
            at = Placement(self._rules.stop, self._sites.get(worded.subject), place)
        site = self._sites.get(worded.subject) or at.site
        return Piece(worded.statement, at.before, site, at.place)

    def _unnamed(self, verdict: Verdict) -> Iterator[Piece]:
        """A finding that the model cannot name, and notes that it cannot read."""
        last, stop = len(self._style.template) + 1, self._rules.stop
        for claim in (claim for claim in verdict.claims if claim.finding == OTHER):
            mark = Statement(f"[describe: {OTHER}]", "blank", None, claim.source, (OTHER,))
            yield Piece(mark, stop, None, last)
        for words in verdict.told.unread:
            yield Piece(Statement(f"[{words}]", "blank", None, "clinician"), stop, None, last)

    def _normal(self, verdict: Verdict, described: set[str | None]) -> Iterator[Piece]:
        """The template's statements that no finding displaces and that are more likely than not.

        An organ that loses one to doubt, and is not `described` by a finding, gets a blank.
        """
        stated, said = verdict.stated, None
        for at, normal in enumerate(self._style.template):
            if not stated.isdisjoint(normal.displaced_by) or self._may_deny(normal.usual, verdict):
                continue
            versions = (v for label, v in normal.reworded.items() if label in stated)
            version = next(versions, normal.usual)
            # "The rest is normal" needs a finding before it, and an unnamed one comes last.
            if normal.reworded.keys() & stated == {OTHER}:
                continue
            # The "smooth" of "the wall is thin, smooth" cannot stand without what precedes it.
            leans = at and said != at - 1 and self._lacks_subject(version)
            if leans or not stated.isdisjoint(version.denies):
                continue
            chance, organ = 1 - self._risk(normal, verdict), self._rules.organ(version.site)
            if chance >= EVEN_ODDS:
                said = at
                yield self._routine(version._replace(place=normal.usual.place), chance, verdict)
            elif not (described and (organ is None or None in described or organ in described)):
                described.add(organ)
                yield self._asks(organ, normal.usual.place)

    def _lacks_subject(self, routine: Routine) -> bool:
        roles = {word.role for word in self._rules.scan(routine.text)}
        return routine.before != self._rules.stop and roles <= {*REASSURING, "filler"}

    def _may_deny(self, routine: Routine, verdict: Verdict) -> bool:
        """Whether notes that were not understood may be about the same organ, and say otherwise."""
        organ = self._rules.organ(routine.site)
        named = ({*map(self._rules.organ, self._rules.sites(w))} for w in verdict.told.unread)
        return any(not (organs and organ) or organ in organs for organs in named)

    def _risk(self, normal: Normal, verdict: Verdict) -> float:
        """The chance that something is there which would displace a statement."""
        if self._diseases.issubset(normal.displaced_by):
            return verdict.abnormal
        chances = [verdict.chances[label] for label in normal.displaced_by]
        return max(0, *chances, min(normal.overlap * sum(chances), verdict.abnormal))

    def _companions(self, verdict: Verdict) -> Iterator[Piece]:
        for claim in {claim.finding: claim for claim in verdict.claims}.values():
            at = self._style.placements.get(claim.finding)
            for routine, share in at.companions if at else ():
                denied = max((verdict.chances[name] for name in routine.denies), default=0)
                if (chance := min(share * claim.probability, 1 - denied)) >= EVEN_ODDS:
                    yield self._routine(routine, chance, verdict)

    def _routine(self, routine: Routine, chance: float, verdict: Verdict) -> Piece:
        text = routine.text
        slots = tuple(Slot("measurement", blank) for blank in BLANK.findall(text))
        measures = slots and not self._verifier.reassures(text)
        statement = Statement(
            text=text,
            kind="measurement" if measures else "normal",
            probability=round(chance, 3),
            source="clinician" if verdict.told.all_normal else "images",
            slots=slots,
            cases=tuple(self._cases[case] for case in routine.cases),
        )
        return Piece(statement, routine.before, routine.site, routine.place)

    def _asks(self, organ: str | None, place: float) -> Piece:
        blank = Statement(f"[describe: {organ or 'findings'}]", "blank", None, "images")
        return Piece(blank, self._rules.stop, organ, place)
