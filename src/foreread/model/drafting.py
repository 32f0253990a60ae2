"""From what a study's images show to its draft."""

from itertools import compress

import numpy as np

from foreread.draft import (
    CHECK,
    NOT_ASSESSED,
    Draft,
    DraftSection,
    SimilarCase,
    StatedFinding,
    Status,
)
from foreread.evidence import Evidence
from foreread.language.lexicon import lexicon
from foreread.language.sections import Section
from foreread.model.section import pool
from foreread.model.sighting import Sighting
from foreread.model.state import State, Writing
from foreread.parallel import one_thread
from foreread.study import Flags, Study
from foreread.writing.composer import Composer
from foreread.writing.impression import write_impression
from foreread.writing.verifier import Verifier

_SHOWN_NEIGHBOURS = 5
_SURE_OF_ORGAN = 0.9


class Drafter:
    def __init__(self, state: State, writing: Writing) -> None:
        self._state, self._writing = state, writing
        self._rules = lexicon(writing.taxonomy.language)
        self._verifiers = {name: Verifier(writing.taxonomy, name) for name in writing.sections}
        self._composers = {
            name: Composer(
                own.wording, own.cases, own.truth[:, 1:], own.rarity, writing.taxonomy, name
            )
            for name, own in writing.sections.items()
        }

    def draft(self, study: Study, seen: Sighting) -> Draft:
        unread = [*study.problems, *seen.damaged]
        warnings = [*unread, *seen.set_aside]
        warnings += [
            f"{image.file.name} looks different from most of the archive, as if from another site."
            for image in compress(seen.images, seen.unusual)
        ]
        if study.skipped:
            warnings.append(f"Files that are not images were skipped: {study.skipped}.")
        if not seen.images:
            status: Status = "refused" if seen.set_aside else "unreadable"
            return Draft(study.id, status, (*warnings, "There is no usable image."))
        layout = self._writing.layout
        with one_thread():
            sections = [
                self._section(section, seen, len(unread), len(seen.set_aside))
                for section in layout.sections
            ]
        used = {name for section in sections for name in section.images}
        warnings += [
            f"{image.file.name} was set aside: the model writes no section for its organ."
            for image in seen.images
            if image.file.name not in used
        ]
        if not used:
            return Draft(study.id, "refused", tuple(warnings))
        if layout.impression:
            taxonomy, all_clear = self._writing.taxonomy, self._writing.all_clear
            sections.append(write_impression(layout.impression, sections, taxonomy, all_clear))
        return Draft(study.id, "drafted", tuple(warnings), tuple(sections))

    def _section(
        self, section: Section, seen: Sighting, unread: int, set_aside: int
    ) -> DraftSection:
        own = self._writing.coverage[section.name].includes(seen.organs)
        model = self._writing.sections.get(section.name)
        if model is None or not own.any():
            text = NOT_ASSESSED if section.heading else f"[{section.name}: {NOT_ASSESSED[1:]}"
            return DraftSection(section.heading, "not_assessed", name=section.name, text=text)
        pooled = pool(seen.vectors[own], seen.modalities[own], len(model.fusion.usual))
        evidence = model.evidence(pooled, self._state.plan)
        doubts = [
            *evidence.doubts,
            *self._gaps(section, seen, own, model.fusion.usual & np.isnan(pooled[:, 0])),
        ]
        # An image that was lost may have shown what the others do not.
        if unread or (set_aside and not evidence.abnormal):
            doubts.append("Some of the study's images could not be used.")
        return self.write(
            section,
            evidence,
            tuple(image.file.name for image in compress(seen.images, own)),
            doubts,
        )

    def write(
        self, section: Section, evidence: Evidence, images: tuple[str, ...], doubts: list[str]
    ) -> DraftSection:
        candidates = self._composers[section.name].candidates(evidence)
        verified = self._verifiers[section.name].first_sound(candidates, evidence)
        doubts = [*doubts, *verified.doubts]
        said = {name for sentence in verified.sentences for name in sentence.findings}
        chances = {name: p for name, p in evidence.probabilities.items() if name in said}
        if weak := [name for name, probability in chances.items() if probability < 0.5]:
            doubts.append(f"Less likely than not: {'; '.join(weak)}.")
        text = self._rules.space.join(sentence.text for sentence in verified.sentences)
        return DraftSection(
            heading=section.heading,
            name=section.name,
            state="uncertain" if doubts else "abnormal" if evidence.abnormal else "normal",
            confidence=round(evidence.confidence, 3),
            images=images,
            findings=tuple(
                StatedFinding(name, round(probability, 3)) for name, probability in chances.items()
            ),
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

    def _gaps(self, section: Section, seen: Sighting, own: Flags, lacking: Flags) -> list[str]:
        """Reasons to think that the images do not cover the section."""
        coverage = self._writing.coverage[section.name]
        names = self._state.modality_router.names if self._state.modality_router else ()
        gaps = [
            f"There is no {name} image."
            for name, absent in zip(names, lacking, strict=False)
            if absent
        ]
        too_few = coverage.fewest_images is None or len(seen.images) < coverage.fewest_images
        if too_few or (coverage.organs and seen.sure[own].max() < _SURE_OF_ORGAN):
            gaps.append("The images may not show this organ.")
        if seen.unusual[own].all():
            gaps.append("The images look different from those that the model was calibrated on.")
        return gaps
