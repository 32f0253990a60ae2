"""What the images of one new study show, before any section is written."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from foreread.drafting.admission import Admission
from foreread.model.state import ModelState
from foreread.study import Floats, Image, Patches
from foreread.vision.heads.router import assign
from foreread.vision.trunk.encoding import Encoded
from foreread.vision.trunk.session import Trunk


@dataclass(slots=True)
class ObservedImage:
    """One usable image of a new study, reduced to what the sections need of it.

    `chances` has the probability of each organ, and `organ` is the one that it was given. `unusual`
    is whether it lies far from the archive's images. `frames` has a vector for each of its frames,
    and `attention_sums` their `Attention.frame_sums` for each section that it may belong to.
    """

    image: Image
    frames: Floats
    chances: Floats
    modality: int
    unusual: bool
    attention_sums: dict[str, Floats]
    organ: int = 0

    @property
    def vector(self) -> Floats:
        return np.asarray(self.frames.mean(0))


@dataclass(slots=True)
class Observation:
    """What all of a study's images show. `damaged` and `set_aside` are warnings for the rest."""

    images: list[ObservedImage] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)  # of every image that has a picture in it
    damaged: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)


class _Candidate(NamedTuple):
    """An image that is drafted from unless the study as a whole speaks against it."""

    observed: ObservedImage
    summary: Floats
    digest: str
    identified: bool


def observe(
    encoded: Iterable[Encoded],
    state: ModelState,
    admission: Admission,
    tuned: Sequence[Trunk],
    moved: Mapping[str, str],
) -> Observation:
    """`moved` gives the organ of each image that a clinician has placed."""
    observation, candidates = Observation(), []
    for encoding in encoded:
        name, (descriptors, patches) = encoding.image.file.name, encoding.features
        if encoding.error:
            observation.damaged.append(f"{name} was not used: {encoding.error}.")
            continue
        if not len(descriptors):
            observation.set_aside.append(f"{name} was set aside: it is blank.")
            continue
        observation.digests.append(encoding.digest)
        if part := admission.other_anatomy(encoding.examined):
            observation.set_aside.append(
                f"{name} was set aside: its header says that it shows the {part}, which the "
                "model's archive never had."
            )
            continue
        familiar = admission.familiar_frames(descriptors)
        frames, patches = state.projection(descriptors[familiar]), patches[familiar]
        vector = frames.mean(0)
        chances = _organ_chances(vector, patches, state, moved.get(name))
        modality = state.modality_of(vector, patches)
        if tuned:
            encoder = modality if len(tuned) > 1 else 0
            described = tuned[encoder].read(encoding.image.file).descriptors
            frames = state.tuned[encoder](described[familiar])
        attention_sums = _attention_sums(patches, chances, modality, state)
        observed = ObservedImage(encoding.image, frames, chances, modality, False, attention_sums)
        summary = admission.summary(descriptors[familiar])
        candidates.append(_Candidate(observed, summary, encoding.digest, encoding.identified))
    if state.writing is None:  # it only routes, so there is no draft to keep them out of
        observation.images = [candidate.observed for candidate in candidates]
    elif candidates:
        observation.images = _admitted(candidates, admission, observation.set_aside)
    if observation.images and state.organ_router:
        chances = np.stack([observed.chances for observed in observation.images])
        organs = assign(chances, state.organ_router.opening_cost).tolist()
        for observed, organ in zip(observation.images, organs, strict=True):
            observed.organ = organ
    return observation


def _admitted(
    candidates: Sequence[_Candidate], admission: Admission, set_aside: list[str]
) -> list[ObservedImage]:
    """The images to draft from, judged as one study. `set_aside` is given why the rest are not."""
    familiar, unusual = admission.judge(np.stack([candidate.summary for candidate in candidates]))
    for candidate, warned in zip(candidates, unusual.tolist(), strict=True):
        candidate.observed.unusual = warned
    set_aside += [
        f"{candidate.observed.image.file.name} was set aside: it is unlike the images that the "
        "model learned from, and may show another part of the body."
        for candidate in compress(candidates, ~familiar)
    ]
    kept = list(compress(candidates, familiar))
    if not all(candidate.identified for candidate in kept):
        # A copy of a file is not one more picture.
        pictures = {candidate.digest: candidate.observed for candidate in kept}.values()
        names = [picture.image.file.name for picture in pictures]
        if reason := admission.several_patients(names, [p.modality for p in pictures]):
            set_aside.insert(0, reason)
            return []
    return [candidate.observed for candidate in kept]


def _organ_chances(
    vector: Floats, patches: Patches, state: ModelState, placed: str | None
) -> Floats:
    if state.organ_router is None:
        return np.ones(1, np.float32)
    if placed in state.organ_router.names:
        return np.array([name == placed for name in state.organ_router.names], np.float32)
    return state.organ_router.probabilities(vector, patches)


def _attention_sums(
    patches: Patches, chances: Floats, modality: int, state: ModelState
) -> dict[str, Floats]:
    if state.writing is None:
        return {}
    possible, coverage = np.flatnonzero(chances), state.writing.coverage
    return {
        name: attention.frame_sums(patches, modality)
        for name, section in state.writing.sections.items()
        if (attention := section.classifier.attention) and coverage[name].includes(possible).any()
    }
