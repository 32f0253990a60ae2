"""Is this image like anything in the archive?"""

import numpy as np

from foreread.runtime.stored import Stored, StoredFloats
from foreread.study import Floats, Indices
from foreread.vision.trunk.projection import unit
from foreread.vision.trunk.session import Trunk

# An image's distance is from this many archive images, so one stray there cannot vouch for it.
_NEAREST = 3
# An image is unusual if it lies farther from the archive than this share of the archive's own do.
_USUAL = 0.99
# An image is set aside once it lies this share of the way from unusual to pure noise. The margin
# lets in the same examination from another site. It was set with the public archives in view.
_TOWARD_NOISE = 0.1


class Familiarity(Stored):
    """A sample of the archive's images, to measure how far a new image lies from them.

    Past the distance `unusual` an image gets a warning; past `foreign` it is set aside.
    """

    examples: StoredFloats
    digests: tuple[str, ...]  # of each example's file
    unusual: float
    foreign: float

    def distance(self, descriptors: Floats) -> Floats:
        return _distance(unit(descriptors[:, -self.examples.shape[1] :]) @ self.examples.T)

    def without(self, digests: set[str]) -> "Familiarity":
        kept = [n for n, digest in enumerate(self.digests) if digest not in digests]
        return self.model_copy(
            update={
                "examples": self.examples[kept],
                "digests": tuple(self.digests[n] for n in kept),
            }
        )


def fit_familiarity(
    summaries: Floats, patients: Indices, digests: list[str], trunk: Trunk
) -> Familiarity:
    """Limits from how far archive images lie from other patients', and how far noise does.

    Noise gives the scale, so that the limit means the same for any trunk.
    """
    examples = unit(summaries)
    similarity = examples @ examples.T
    similarity[patients[:, None] == patients] = -1
    rare = float(np.quantile(_distance(similarity), _USUAL))
    noise = np.random.default_rng(0).integers(0, 256, (trunk.size, trunk.size, 3), np.uint8)
    far = float(
        _distance(unit(trunk.describe([noise])[0][:, -examples.shape[1] :]) @ examples.T)[0]
    )
    return Familiarity(
        examples=examples,
        digests=tuple(digests),
        unusual=rare,
        foreign=rare + _TOWARD_NOISE * max(far - rare, 0),
    )


def _distance(similarity: Floats) -> Floats:
    nearest = min(_NEAREST, similarity.shape[1])
    closeness: Floats = np.partition(similarity, -nearest, axis=1)[:, -nearest:].mean(1)
    return 1 - closeness
