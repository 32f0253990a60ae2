"""From a study's images, and what a clinician says of it, to each section's evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from foreread.drafting.corrections import Corrections
from foreread.drafting.notes.reader import NO_SECTION, NoteReader
from foreread.drafting.observe import Observation, ObservedImage
from foreread.drafting.views import Views
from foreread.evidence import EVEN_ODDS, Evidence, Told, Verdict
from foreread.language.layout.sections import Section
from foreread.model.decider import Decider
from foreread.model.section import SectionModel
from foreread.model.state import ModelState, ReportModel
from foreread.retrieval.gate import is_routed, rank_confidence
from foreread.study import File, Study
from foreread.vision.heads.columns import LabelColumns

# If no image is this likely to show the organ, its section may be written from another organ's
# images, so it is uncertain and they state no finding.
_SURE_OF_ORGAN = 0.9


@dataclass(frozen=True, slots=True)
class Assessment:
    """The evidence for one section, and its images. Only a section in the notes may have none."""

    section: Section
    images: tuple[File, ...]
    evidence: Evidence


class Assessor:
    """Weighs the evidence for each section of a study, with every reason to doubt it."""

    def __init__(self, state: ModelState, writing: ReportModel) -> None:
        self._state, self._writing, self._plan = state, writing, state.plan
        self._deciders = {
            name: Decider(writing.taxonomy, name, model.truth)
            for name, model in writing.sections.items()
        }

    def assess(
        self, study: Study, observation: Observation, corrections: Corrections
    ) -> tuple[list[Assessment], tuple[str, ...]]:
        """Each section that has images or notes, and the notes that belong to none."""
        organs = np.array([image.organ for image in observation.images], np.intp)
        shown = {
            name: list(compress(observation.images, self._writing.coverage[name].includes(organs)))
            for name in self._writing.sections
        }
        imaged = [name for name, images in shown.items() if images]
        if not imaged:
            return [], ()
        noted = self._notes.read(corrections.notes, imaged) if corrections.notes else {}
        assessed = []
        for section in (s for s in self._writing.layout.sections if s.name in shown):
            name, told = section.name, noted.pop(section.name, Told())
            told = replace(told, switched=told.switched | corrections.switched.get(name, {}))
            if shown[name]:
                lost = bool(study.problems or observation.damaged)
                evidence = self._seen(name, shown[name], observation, lost, told, corrections)
            elif told.noted or told.unread or told.all_normal:
                evidence = self._unseen(name, told)
            else:
                continue
            files = tuple(observed.image.file for observed in shown[name])
            assessed.append(Assessment(section, files, evidence))
        return assessed, noted.get(NO_SECTION, Told()).unread

    @cached_property
    def _notes(self) -> NoteReader:
        """It knows only the sections that the model can write."""
        layout, taxonomy, known = self._writing.layout, self._writing.taxonomy, self._deciders
        sections = tuple(section for section in layout.sections if section.name in known)
        findings = tuple(finding for finding in taxonomy.findings if finding.section in known)
        return NoteReader(
            layout.model_copy(update={"sections": sections}),
            taxonomy.model_copy(update={"findings": findings}),
        )

    def _seen(
        self,
        name: str,
        observed: list[ObservedImage],
        observation: Observation,
        lost: bool,
        told: Told,
        corrections: Corrections,
    ) -> Evidence:
        model, decider = self._writing.sections[name], self._deciders[name]
        views = Views(name, observed, model)
        row, neighbours = views.probabilities(), model.neighbours(views.pooled)
        probabilities = model.columns.by_label(row)
        coverage = self._writing.coverage[name]
        astray = (
            bool(coverage.organs) and max(o.chances[o.organ] for o in observed) < _SURE_OF_ORGAN
        )
        verdict = decider.verdict(probabilities, float(LabelColumns.abnormal(row)), told, astray)
        hits = LabelColumns.abnormal(model.truth)[[neighbour.row for neighbour in neighbours]]
        retrieval = rank_confidence(hits, self._plan.routing)
        routed = is_routed(retrieval, self._plan.routing)
        few = coverage.fewest_images is None or len(observation.images) < coverage.fewest_images
        router = self._state.modality_router
        lacking = compress(
            router.names if router else (), model.fusion.usual & np.isnan(views.pooled[:, 0])
        )
        well = verdict.abnormal < EVEN_ODDS
        seen = {claim.finding for claim in verdict.claims if claim.source == "images"}
        doubts = {
            **self._weakness(model, verdict, corrections.sensitivity),
            "Apart from a common variant, it may be normal or not.": self._hides(name, verdict),
            "The most similar archive cases are abnormal.": well and routed and hits[0],
            **{f"There is no {modality} image.": True for modality in lacking},
            "The images may not show this organ.": astray or few,
            "A finding rests on a few of the views.": views.contested() & seen,
            "The images look different from those that the model was calibrated on.": all(
                image.unusual for image in observed
            ),
            # An image that was lost may have shown what the others do not.
            "Some of the study's images could not be used.": lost
            or (well and bool(observation.set_aside)),
        }
        return Evidence(
            verdict=verdict,
            probabilities=probabilities,
            suggestions=decider.suggestions(probabilities, verdict),
            neighbours=neighbours,
            retrieval_confidence=retrieval,
            routed=routed,
            doubts=_holding(({} if _is_settled(verdict) else doubts) | _unread(verdict)),
        )

    def _unseen(self, name: str, told: Told) -> Evidence:
        probabilities = dict.fromkeys(self._writing.sections[name].labels, 0.0)
        verdict = self._deciders[name].verdict(probabilities, 0, told)
        doubts = {"No image shows this organ.": True} | _unread(verdict)
        return Evidence(verdict, probabilities, doubts=_holding(doubts), imaged=False)

    def _hides(self, name: str, verdict: Verdict) -> bool:
        """Whether only a proposed variant makes the section abnormal, and so hides a real doubt."""
        taxonomy = self._writing.taxonomy
        common = {finding.name for finding in taxonomy.of(name) if finding.proposed_variant}
        others = (verdict.chances[n] for n in taxonomy.diseases(name) if n not in common)
        confident = self._plan.confident
        return not common.isdisjoint(verdict.stated) and 1 - confident <= max(others) < confident

    def _weakness(
        self, model: SectionModel, verdict: Verdict, sensitivity: float | None
    ) -> dict[str, bool]:
        few = model.has_too_few_cases(self._plan)
        return {
            f"It may be normal or not: the chance of an abnormality is {verdict.abnormal:.0%}.": (
                model.is_borderline(verdict.abnormal, self._plan, sensitivity)
            ),
            "The archive has too few cases to tell normal from abnormal.": few,
        }


def _is_settled(verdict: Verdict) -> bool:
    """Whether the notes say if the section is normal, so that no doubt of that remains."""
    return verdict.told.all_normal or (bool(verdict.told.noted) and verdict.abnormal == 1)


def _unread(verdict: Verdict) -> dict[str, bool]:
    return {"Some of the notes were not understood.": bool(verdict.told.unread)}


def _holding(doubts: Mapping[str, object]) -> tuple[str, ...]:
    return tuple(doubt for doubt, holds in doubts.items() if holds)
