"""What the images of one new study show, before any section is written."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from foreread.model.state import State
from foreread.study import Flags, Floats, Image, Indices
from foreread.vision.encoding import Encoded


@dataclass(frozen=True, slots=True)
class Sighting:
    """`images` are the usable ones. Each has a vector, an organ and a modality."""

    images: list[Image]
    vectors: Floats
    organs: Indices
    modalities: Indices
    sure: Floats  # the router's probability for each image's organ
    digests: list[str]  # of every image that has a picture in it
    damaged: list[str]
    set_aside: list[str]
    unusual: Flags  # for each usable image


def sight(encoded: Iterable[Encoded], state: State) -> Sighting:
    images, rows, digests, damaged, set_aside, unusual = [], [], [], [], [], []
    for one in encoded:
        name = one.image.file.name
        if one.error:
            damaged.append(f"{name} was not used: {one.error}.")
            continue
        if not len(one.descriptors):
            set_aside.append(f"{name} was set aside: it is blank.")
            continue
        digests.append(one.digest)
        distances = state.familiarity.distance(one.descriptors)
        familiar = distances <= state.familiarity.foreign
        if not familiar.any():
            set_aside.append(
                f"{name} was set aside: it is unlike the images that the model learned from."
            )
            continue
        unusual.append(distances.min() > state.familiarity.unusual)
        images.append(one.image)
        rows.append(state.projection(one.descriptors[familiar].mean(0)))
    vectors = np.array(rows, np.float32).reshape(len(rows), state.projection.basis.shape[1])
    organs = modalities = np.zeros(len(rows), np.intp)
    sure = np.ones(len(rows), np.float32)
    if rows and state.organ_router:
        organs = state.organ_router.assign(vectors)
        sure = state.organ_router.probabilities(vectors)[np.arange(len(rows)), organs]
    if rows and state.modality_router:
        modalities = state.modality_router.probabilities(vectors).argmax(1)
    return Sighting(
        images,
        vectors,
        organs,
        modalities,
        sure,
        digests,
        damaged,
        set_aside,
        np.array(unusual, bool),
    )
