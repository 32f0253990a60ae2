"""From a study's images to each section's evidence."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from foreread.drafting.corrections import Corrections
from foreread.drafting.observe import Observation, ObservedImage
from foreread.evidence import Evidence
from foreread.language.sections import Section
from foreread.model.section import pool
from foreread.model.state import ModelState, ReportModel
from foreread.study import File, Flags, Study

_SURE_OF_ORGAN = 0.9


@dataclass(frozen=True, slots=True)
class Assessment:
    """Of a section that the study has images for."""

    section: Section
    images: tuple[File, ...]
    evidence: Evidence


def assess(
    study: Study,
    seen: Observation,
    state: ModelState,
    writing: ReportModel,
    corrections: Corrections,
) -> list[Assessment]:
    organs, found = np.array([one.organ for one in seen.images], np.intp), []
    for section in writing.layout.sections:
        name, model = section.name, writing.sections.get(section.name)
        own = list(compress(seen.images, writing.coverage[name].includes(organs)))
        if model is None or not own:
            continue
        vectors, modalities = np.stack([o.vector for o in own]), np.array([o.modality for o in own])
        pooled = pool(vectors, modalities, len(model.fusion.usual))
        glances = np.sum([o.glances[name] for o in own], 0) if model.classifier.attention else None
        evidence = model.evidence(
            pooled, glances, state.plan, corrections.sensitivity, corrections.switched.get(name, {})
        )
        lacking = model.fusion.usual & np.isnan(pooled[:, 0])
        doubts = [*evidence.doubts, *_gaps(name, seen, own, lacking, state, writing)]
        # An image that was lost may have shown what the others do not.
        if study.problems or seen.damaged or (seen.set_aside and not evidence.abnormal):
            doubts.append("Some of the study's images could not be used.")
        images = tuple(one.image.file for one in own)
        found.append(Assessment(section, images, replace(evidence, doubts=tuple(doubts))))
    return found


def _gaps(
    section: str,
    seen: Observation,
    own: list[ObservedImage],
    lacking: Flags,
    state: ModelState,
    writing: ReportModel,
) -> list[str]:
    """Reasons to think that the images do not cover the section."""
    coverage = writing.coverage[section]
    names = state.modality_router.names if state.modality_router else ()
    gaps = [f"There is no {name} image." for name in compress(names, lacking)]
    too_few = coverage.fewest_images is None or len(seen.images) < coverage.fewest_images
    if too_few or (coverage.organs and max(o.chances[o.organ] for o in own) < _SURE_OF_ORGAN):
        gaps.append("The images may not show this organ.")
    if all(one.unusual for one in own):
        gaps.append("The images look different from those that the model was calibrated on.")
    return gaps
