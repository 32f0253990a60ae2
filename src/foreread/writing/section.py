"""One section's text from its evidence, whoever wrote the first version."""

from functools import cached_property

from foreread.draft import CHECK, DraftSection, SimilarCase, StatedFinding
from foreread.evidence import EVEN_ODDS, Evidence
from foreread.language.layout.sections import Section
from foreread.language.rules.lexicon import lexicon
from foreread.language.taxonomy.findings import Taxonomy
from foreread.writing.composer.composer import Composer
from foreread.writing.lm.adoption import Adopter
from foreread.writing.verifier import Verified, Verifier

# The similar cases that a draft lists: as many as R@5 scores.
_SHOWN_NEIGHBOURS = 5


class SectionWriter:
    """Writes one section, or revises a language model's version, and verifies the result."""

    def __init__(self, section: Section, composer: Composer, taxonomy: Taxonomy) -> None:
        self._section, self._composer, self._taxonomy = section, composer, taxonomy
        self._verifier = Verifier(taxonomy, section.name)

    @cached_property
    def _adopter(self) -> Adopter:
        return Adopter(self._composer.wording, self._taxonomy, self._section.name)

    def compose(self, evidence: Evidence) -> Verified:
        return self._verifier.first_sound(self._composer.candidates(evidence), evidence)

    def revise(self, text: str, evidence: Evidence) -> Verified | None:
        """What the evidence allows of a language model's blanked text, or None if nothing."""
        sentences, edits = self._composer.revise(self._adopter.adopt(text), evidence)
        verified = self._verifier.verify(sentences, evidence)
        corrected = ("The writer's text was corrected to fit the evidence.",) * bool(edits)
        return (
            Verified(verified.sentences, (*corrected, *verified.doubts))
            if verified.sentences
            else None
        )

    def text(self, verified: Verified) -> str:
        return lexicon(self._taxonomy.language).space.join(s.text for s in verified.sentences)

    def finish(
        self, verified: Verified, evidence: Evidence, images: tuple[str, ...]
    ) -> DraftSection:
        doubts = [*evidence.doubts, *verified.doubts]
        said = {name for sentence in verified.sentences for name in sentence.findings}
        labels = [StatedFinding(name, round(p, 3)) for name, p in evidence.probabilities.items()]
        guesses = said - evidence.chosen
        if weak := [n for n, p in evidence.probabilities.items() if n in guesses and p < EVEN_ODDS]:
            doubts.append(f"Less likely than not: {'; '.join(weak)}.")
        text = self.text(verified)
        return DraftSection(
            heading=self._section.heading,
            name=self._section.name,
            state="uncertain" if doubts else "abnormal" if evidence.abnormal else "normal",
            confidence=round(evidence.confidence, 3),
            images=images,
            findings=tuple(label for label in labels if label.name in said),
            unstated=tuple(label for label in labels if label.name not in said),
            neighbours=tuple(
                SimilarCase(n.case, round(n.similarity, 3))
                for n in evidence.neighbours[:_SHOWN_NEIGHBOURS]
            ),
            sentences=verified.sentences,
            text=f"{CHECK} {text}" if doubts else text,
            doubts=tuple(doubts),
            retrieval_confidence=round(evidence.retrieval_confidence, 3),
            routed=evidence.routed,
        )
