"""How unlike the archive is this image?"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import model_validator

from foreread.runtime.stored import Stored, StoredFloats
from foreread.study import Flags, Floats, Indices
from foreread.vision.strangeness import Strangeness, paired
from foreread.vision.trunk.projection import unit
from foreread.vision.trunk.session import Trunk

# An image is compared with the best blend of this many archive images. A blend can supply a new
# mixture of known views, and not other anatomy. More cost time and refuse no more.
_NEAREST = 100
# A share of their mean squared distance, which keeps the blend's weights small.
_RIDGE = 0.05
# No study is refused for lying within this share of the distance of pure noise. Radiographs vary
# so little that another hospital's lie beyond all of the archive's own, though within 0.05. Other
# organs on ultrasound start at about 0.1. It was set with public archives' test images in view.
_OTHER_SITE = 0.08
# Two images show the same view if fewer than this share of the archive's are more alike.
_SAME_VIEW = 0.2
# Added to a distance that divides, which is zero among copies of one picture.
_TINY = 1e-9


class Calibration(Stored):
    """How far the archive's own images lie from other patients'.

    `distances` has that of each example. `repeated_views` is the share of images whose study has
    another of the same view, among those whose study has another at all.
    """

    distances: StoredFloats
    strangeness: Strangeness
    repeated_views: float

    def only(self, examples: list[int]) -> "Calibration":
        """With nothing of the other examples. One that is stored has measured them all."""
        own = self.strangeness
        rows = {"alone": own.alone[examples], "paired": own.paired[examples]}
        kept = {"distances": self.distances[examples], "strangeness": own.model_copy(update=rows)}
        return self.model_copy(update=kept)


class Familiarity(Stored):
    """A sample of the archive's images, to measure how far a new image lies from them.

    A model that was saved without a `calibration` gets one from `calibrate` before it drafts.
    """

    examples: StoredFloats
    digests: tuple[str, ...]  # of each example's file
    calibration: Calibration | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_earlier_limits(cls, fields: Any) -> Any:
        """Earlier models hold two limits on another distance, which do not carry over."""
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if name not in ("unusual", "foreign")}

    def summaries(self, descriptors: Floats) -> Floats:
        """The part of each descriptor that is compared with the examples."""
        return unit(descriptors[..., -self.examples.shape[1] :])

    def strangeness(self, summary: Floats, calibration: Calibration) -> float:
        """An image's distance, as a multiple of that of the archive images nearest to it.

        So an organ whose images vary widely does not excuse a stranger beside one whose do not.
        """
        distance, nearest = _distance(summary, self.examples, self.examples @ summary)
        return distance / (float(calibration.distances[nearest].mean()) + _TINY)

    def without(self, digests: set[str]) -> "Familiarity":
        kept = [n for n, digest in enumerate(self.digests) if digest not in digests]
        return Familiarity(
            examples=self.examples[kept],
            digests=tuple(self.digests[n] for n in kept),
            calibration=self.calibration and self.calibration.only(kept),
        )


def fit_familiarity(
    summaries: Floats, digests: Sequence[str], studies: Indices, patients: Indices, trunk: Trunk
) -> Familiarity:
    sample = Familiarity(examples=unit(summaries), digests=tuple(digests))
    calibration = calibrate(sample, studies, patients, trunk, len(digests))
    return sample.model_copy(update={"calibration": calibration})


def calibrate(
    familiarity: Familiarity, studies: Indices, patients: Indices, trunk: Trunk, most: int
) -> Calibration:
    """Measure about `most` of the examples, a whole study at a time, against other patients'.

    `studies` and `patients` have a number for each example.
    """
    examples = familiarity.examples
    order = np.argsort(np.random.default_rng(0).permutation(studies.max() + 1)[studies])
    rows = np.flatnonzero(np.isin(studies, studies[order[:most]]))
    similarity = examples[rows] @ examples.T
    measured = [
        _distance(examples[row], examples, np.where(patients != patients[row], alike, -np.inf))
        for row, alike in zip(rows, similarity, strict=True)
    ]
    own = np.array([distance for distance, _ in measured], np.float32)
    # An example that was not measured takes the distance of the most similar one that was.
    distances = own[similarity.argmax(0)]
    alone = own / (np.array([distances[nearest].mean() for _, nearest in measured]) + _TINY)
    pairs = alone.copy()
    for study in np.unique(studies[rows]):
        images = studies[rows] == study
        pairs[images] = paired(alone[images], examples[rows[images]])
    siblings = (studies[rows, None] == studies) & (rows[:, None] != np.arange(len(studies)))
    return Calibration(
        distances=distances,
        strangeness=Strangeness(
            alone=alone,
            paired=pairs,
            other_site=_OTHER_SITE * _noise(familiarity, trunk) / (float(np.median(own)) + _TINY),
            patients=len(np.unique(patients[rows])),
        ),
        repeated_views=_repeated_views(similarity, siblings),
    )


def _distance(summary: Floats, examples: Floats, similarity: Floats) -> tuple[float, Indices]:
    """The squared distance to the best blend of the nearest examples, and which those are."""
    count = min(_NEAREST, int(np.isfinite(similarity).sum()))
    nearest = np.argpartition(similarity, -count)[-count:]
    offsets = examples[nearest] - summary
    products = offsets @ offsets.T
    ridge = _RIDGE * products.diagonal().mean() + _TINY
    weights = np.linalg.solve(products + ridge * np.eye(count), np.ones(count))
    weights /= weights.sum()
    return float(weights @ products @ weights), nearest


def _noise(familiarity: Familiarity, trunk: Trunk) -> float:
    """The distance of pure noise, which gives a scale that means the same for any trunk."""
    pixels = np.random.default_rng(0).integers(0, 256, (trunk.size, trunk.size, 3), np.uint8)
    summary = familiarity.summaries(trunk.describe([pixels]).descriptors[0])
    return _distance(summary, familiarity.examples, familiarity.examples @ summary)[0]


def _repeated_views(similarity: Floats, siblings: Flags) -> float:
    """`siblings[i, j]` says whether j is another image of i's study. With none, any may repeat."""
    if not siblings.any():
        return 1
    closest = similarity.max(1, initial=-1, where=siblings, keepdims=True)
    return float(((similarity > closest).mean(1) < _SAME_VIEW)[siblings.any(1)].mean())
