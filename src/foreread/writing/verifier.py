"""Read a writer's text with the labeller that training used, and hold it to the evidence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from foreread.draft import Sentence
from foreread.evidence import Evidence
from foreread.language.labeller import Labeller
from foreread.language.privacy.blanks import IDENTIFYING
from foreread.language.taxonomy.findings import OTHER, Taxonomy

# Versions of a section that are read before the least corrected is taken. It bounds a draft's time.
_ATTEMPTS = 12


@dataclass(frozen=True, slots=True)
class Verified:
    """A section's sentences after the verifier. `doubts` say what it had to correct."""

    sentences: tuple[Sentence, ...]
    doubts: tuple[str, ...]


class Verifier:
    """The last check on a section's text: it may state the evidence, and nothing more."""

    def __init__(self, taxonomy: Taxonomy, section: str) -> None:
        self._labeller = Labeller(taxonomy, section)
        self._order = taxonomy.labels(section)
        self._findings = [finding.name for finding in taxonomy.of(section)]

    def first_sound(self, candidates: Iterable[Sequence[Sentence]], evidence: Evidence) -> Verified:
        """The first candidate that needs no correction, or else the least corrected."""
        tried = []
        for candidate in islice(candidates, _ATTEMPTS):
            tried.append(self.verify(candidate, evidence))
            if not tried[-1].doubts:
                break
        return min(tried, key=lambda verified: len(verified.doubts))

    def verify(self, sentences: Sequence[Sentence], evidence: Evidence) -> Verified:
        """Remove each sentence that says more than the evidence, and mark what is left unsaid."""
        kept, doubts = [], []
        for sentence in sentences:
            labels = self._labeller.labels(sentence.text)
            # "Other finding" is no evidence for any particular wording.
            if labels - (evidence.stated - {OTHER}) or any(
                mark in sentence.text for mark in IDENTIFYING
            ):
                doubts.append("A sentence that the evidence does not support was removed.")
            else:
                kept.append(
                    replace(sentence, findings=tuple(n for n in self._order if n in labels))
                )
        said = {name for sentence in kept for name in sentence.findings}
        for name in self._findings:
            if name in evidence.stated and name not in said:
                kept.append(Sentence(f"[describe: {name}]", (name,)))
                doubts.append(f"The text leaves out {name}.")
        if OTHER in evidence.stated:
            kept.append(Sentence(f"[describe: {OTHER}]", (OTHER,)))
        return Verified(tuple(kept), tuple(dict.fromkeys(doubts)))
