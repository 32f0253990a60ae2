"""From a study's images to each section's evidence."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from foreread.drafting.corrections import Corrections
from foreread.drafting.observe import Observation, ObservedImage
from foreread.evidence import Evidence
from foreread.language.layout.sections import Section
from foreread.model.section import pool
from foreread.model.state import ModelState, ReportModel
from foreread.study import File, Flags, Study

# If no image is this likely to show the organ, its section may be written from another organ's
# images, so it is uncertain.
_SURE_OF_ORGAN = 0.9


@dataclass(frozen=True, slots=True)
class Assessment:
    """The evidence for one section that a study has images for, and which images those are."""

    section: Section
    images: tuple[File, ...]
    evidence: Evidence


def assess(
    study: Study,
    observation: Observation,
    state: ModelState,
    writing: ReportModel,
    corrections: Corrections,
) -> list[Assessment]:
    """The evidence for each section that has images, with every reason to doubt it."""
    organs, assessments = np.array([image.organ for image in observation.images], np.intp), []
    for section in writing.layout.sections:
        name, model = section.name, writing.sections.get(section.name)
        observed = list(compress(observation.images, writing.coverage[name].includes(organs)))
        if model is None or not observed:
            continue
        vectors, modalities = (
            np.stack([o.vector for o in observed]),
            np.array([o.modality for o in observed]),
        )
        pooled = pool(vectors, modalities, len(model.fusion.usual))
        attention_sums = (
            np.sum([o.attention_sums[name] for o in observed], 0)
            if model.classifier.attention
            else None
        )
        evidence = model.evidence(
            pooled,
            attention_sums,
            state.plan,
            corrections.sensitivity,
            corrections.switched.get(name, {}),
        )
        lacking = model.fusion.usual & np.isnan(pooled[:, 0])
        doubts = [*evidence.doubts, *_gaps(name, observation, observed, lacking, state, writing)]
        # An image that was lost may have shown what the others do not.
        if (
            study.problems
            or observation.damaged
            or (observation.set_aside and not evidence.abnormal)
        ):
            doubts.append("Some of the study's images could not be used.")
        images = tuple(o.image.file for o in observed)
        assessments.append(Assessment(section, images, replace(evidence, doubts=tuple(doubts))))
    return assessments


def _gaps(
    section: str,
    observation: Observation,
    observed: list[ObservedImage],
    lacking: Flags,
    state: ModelState,
    writing: ReportModel,
) -> list[str]:
    """Reasons to think that the images do not cover the section."""
    coverage = writing.coverage[section]
    names = state.modality_router.names if state.modality_router else ()
    gaps = [f"There is no {name} image." for name in compress(names, lacking)]
    too_few = coverage.fewest_images is None or len(observation.images) < coverage.fewest_images
    if too_few or (coverage.organs and max(o.chances[o.organ] for o in observed) < _SURE_OF_ORGAN):
        gaps.append("The images may not show this organ.")
    if all(o.unusual for o in observed):
        gaps.append("The images look different from those that the model was calibrated on.")
    return gaps
