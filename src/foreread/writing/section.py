"""One section of a draft from its evidence, whoever words it."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache

from foreread.draft import (
    CHECK,
    DraftSection,
    SimilarCase,
    StatedFinding,
    Statement,
    Suggestion,
)
from foreread.evidence import EVEN_ODDS, Evidence, Verdict
from foreread.language.layout.sections import Section
from foreread.language.taxonomy.findings import Taxonomy
from foreread.writing.composer.composer import Composer
from foreread.writing.composer.joining import Piece, sentences_of
from foreread.writing.impression import Concluder
from foreread.writing.lm.rewording import reworded
from foreread.writing.phrasebook.book import Phrasebook
from foreread.writing.verifier import Verifier

# The similar cases that a draft lists: as many as R@5 scores.
_SHOWN_NEIGHBOURS = 5
# The similar cases that choose a style. Images show the scanner, and a room has its own template.
_VOTERS = 10


class SectionWriter:
    """Writes one section, or takes what it can of a language model's version."""

    def __init__(
        self, section: Section, book: Phrasebook, cases: Sequence[str], taxonomy: Taxonomy
    ) -> None:
        self._section, self._book, self._cases, self._taxonomy = section, book, cases, taxonomy
        self._rules, self._verifier = taxonomy.rules, Verifier(taxonomy, section.name)
        self._composer = lru_cache(maxsize=None)(
            lambda style: Composer(book, style, cases, taxonomy, section.name, self._verifier)
        )

    def composer(self, evidence: Evidence) -> Composer:
        """That of the style which at least half of the most similar cases are written in."""
        styles = self._book.style_of
        voters = [near.row for near in evidence.neighbours[:_VOTERS] if near.row < len(styles)]
        for style, votes in Counter(styles[row] for row in voters).most_common(1):
            fits = self._book.styles[style].has_normal or evidence.verdict.abnormal >= EVEN_ODDS
            if fits and 2 * votes >= len(voters):
                return self._composer(style)
        return self._composer(0)

    def compose(self, evidence: Evidence) -> list[Piece]:
        return self.composer(evidence).pieces(evidence.verdict, evidence.imaged)

    def revise(self, text: str, pieces: Sequence[Piece]) -> list[Piece]:
        """The same statements, in the words of a language model's text wherever those are true."""
        return reworded(pieces, text, self._verifier, self._rules)

    def statements(self, pieces: Sequence[Piece]) -> list[Statement]:
        return self._composer(0).join(pieces)

    def text(self, pieces: Sequence[Piece]) -> str:
        return self._rules.space.join(statement.text for statement in self.statements(pieces))

    def conclusions(self, evidence: Evidence) -> list[Statement]:
        """What the impression says of the section."""
        return self._concluder.conclude(evidence.verdict, self.composer(evidence).findings)

    @cached_property
    def _concluder(self) -> Concluder:
        return Concluder(self._section, self._book, self._cases, self._taxonomy, self._verifier)

    def finish(
        self, pieces: Sequence[Piece], evidence: Evidence, images: tuple[str, ...]
    ) -> DraftSection:
        verdict, statements, text = evidence.verdict, self.statements(pieces), self.text(pieces)
        said = {name for statement in statements for name in statement.findings}
        labels = [StatedFinding(name, round(p, 3)) for name, p in evidence.probabilities.items()]
        abnormal = verdict.abnormal >= EVEN_ODDS
        call = verdict.abnormal if abnormal else 1 - verdict.abnormal
        found = (s.probability for s in statements if s.kind == "finding" and s.probability)
        return DraftSection(
            heading=self._section.heading,
            name=self._section.name,
            state="uncertain" if evidence.doubts else "abnormal" if abnormal else "normal",
            confidence=round(min(call, *found, 1), 3),
            images=images,
            findings=tuple(label for label in labels if label.name in said),
            unstated=tuple(label for label in labels if label.name not in said),
            neighbours=tuple(
                SimilarCase(n.case, round(n.similarity, 3))
                for n in evidence.neighbours[:_SHOWN_NEIGHBOURS]
            ),
            sentences=tuple(sentences_of(statements, self._rules)),
            statements=tuple(statements),
            suggestions=tuple(
                self._suggestion(label, accepted, evidence)
                for label, accepted in evidence.suggestions.items()
            ),
            text=f"{CHECK} {text}" if evidence.doubts else text,
            doubts=evidence.doubts,
            retrieval_confidence=round(evidence.retrieval_confidence, 3),
            routed=evidence.routed,
        )

    def _suggestion(self, label: str, accepted: Verdict, evidence: Evidence) -> Suggestion:
        composer = self.composer(evidence)
        stating = [piece for piece in composer.found(accepted) if label in piece.statement.findings]
        chance = round(evidence.verdict.chances[label], 3)
        return Suggestion(label, chance, self.text(stating) or label)
