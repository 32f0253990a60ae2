"""What the images of one new study show, before any section is written."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from foreread.model.state import ModelState
from foreread.study import Floats, Image, Patches
from foreread.vision.heads.router import assign
from foreread.vision.trunk.encoding import Encoded
from foreread.vision.trunk.session import Trunk


@dataclass(slots=True)
class ObservedImage:
    """A usable image. `glances` are the attention sums of each section that it may belong to."""

    image: Image
    vector: Floats
    chances: Floats  # of each organ
    modality: int
    unusual: bool
    glances: dict[str, Floats]
    organ: int = 0


@dataclass(slots=True)
class Observation:
    images: list[ObservedImage] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)  # of every image that has a picture in it
    damaged: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)


def observe(
    encoded: Iterable[Encoded], state: ModelState, tuned: Sequence[Trunk], moved: Mapping[str, str]
) -> Observation:
    """`moved` gives the organ of each image that a clinician has placed."""
    found = Observation()
    for one in encoded:
        name, (descriptors, patches) = one.image.file.name, one.features
        if one.error:
            found.damaged.append(f"{name} was not used: {one.error}.")
            continue
        if not len(descriptors):
            found.set_aside.append(f"{name} was set aside: it is blank.")
            continue
        found.digests.append(one.digest)
        distances = state.familiarity.distance(descriptors)
        familiar = distances <= state.familiarity.foreign
        if not familiar.any():
            found.set_aside.append(
                f"{name} was set aside: it is unlike the images that the model learned from."
            )
            continue
        vector, patches = state.projection(descriptors[familiar].mean(0)), patches[familiar]
        chances = _organ_chances(vector, patches, state, moved.get(name))
        modality = state.modality_of(vector, patches)
        if tuned:
            own = modality if len(tuned) > 1 else 0
            described = tuned[own].read(one.image.file).descriptors
            vector = state.tuned[own](described[familiar].mean(0))
        glances = _glances(patches, chances, modality, state)
        unusual = bool(distances.min() > state.familiarity.unusual)
        found.images.append(ObservedImage(one.image, vector, chances, modality, unusual, glances))
    if found.images and state.organ_router:
        chances = np.stack([seen.chances for seen in found.images])
        organs = assign(chances, state.organ_router.opening_cost).tolist()
        for seen, organ in zip(found.images, organs, strict=True):
            seen.organ = organ
    return found


def _organ_chances(
    vector: Floats, patches: Patches, state: ModelState, placed: str | None
) -> Floats:
    if state.organ_router is None:
        return np.ones(1, np.float32)
    if placed in state.organ_router.names:
        return np.array([name == placed for name in state.organ_router.names], np.float32)
    return state.organ_router.probabilities(vector, patches)


def _glances(
    patches: Patches, chances: Floats, modality: int, state: ModelState
) -> dict[str, Floats]:
    if state.writing is None:
        return {}
    possible, coverage = np.flatnonzero(chances), state.writing.coverage
    return {
        name: attention.glance(patches, modality)
        for name, section in state.writing.sections.items()
        if (attention := section.classifier.attention) and coverage[name].includes(possible).any()
    }
