"""Attention pooling: each label looks for its own patches, across all of a case's images."""

from functools import cached_property

import numpy as np

from foreread.runtime.stored import Stored, StoredFloats
from foreread.study import Floats, Patches

# The most that a patch's attention score may be, so that its exponential cannot overflow.
LOUDEST = 20


class Attention(Stored):
    """A head that finds each label in whichever patches of a case's images show it.

    It is a small network for each fold of the patients, called members, whose scores are averaged.
    Each gives every patch, for every label, a weight and a vote. A label's score is the weighted
    mean of the votes, so it is a ratio of two sums that can be gathered one image at a time.
    With `regions`, a label may see only part of the image.
    """

    hidden: StoredFloats  # channels x (members * width)
    places: StoredFloats  # what each patch's place adds to the hidden layer
    modalities: StoredFloats  # and what each modality does
    weights: StoredFloats  # members x width x labels
    votes: StoredFloats
    bias: StoredFloats  # members x labels
    regions: StoredFloats | None = None  # patches x labels, by which each weight is multiplied

    def sums(self, patches: Patches, modality: int) -> Floats:
        """One image's sums of weighted votes and of weights. Those of several images add up."""
        return np.asarray(self.frame_sums(patches, modality).mean(0))

    def frame_sums(self, patches: Patches, modality: int) -> Floats:
        """The same for each of its frames."""
        weights, votes = self.patch_scores(patches, modality)
        both = np.stack([weights * votes, weights])
        by_frame = both.reshape(2, len(weights), len(patches), -1, weights.shape[2]).sum(3)
        return np.asarray(np.moveaxis(by_frame, 2, 0))

    def scores(self, sums: Floats) -> Floats:
        """Each label's score, from the `sums` of a case's images, with any leading axes."""
        members: Floats = sums[..., 0, :, :] / sums[..., 1, :, :] + self.bias
        return np.asarray(members.mean(-2))

    def patch_scores(self, patches: Patches, modality: int) -> tuple[Floats, Floats]:
        """Weights and votes, as members x patches x labels."""
        hidden = patches.reshape(-1, patches.shape[2]).astype(np.float32) @ self.hidden
        hidden = hidden.reshape(len(patches), *self.places.shape)
        hidden += self.places + self.modalities[modality]
        members, width, labels = self.weights.shape
        both = (
            np.maximum(hidden, 0, out=hidden).reshape(-1, members, width).transpose(1, 0, 2)
            @ self._outputs
        )
        weights = np.exp(both[..., :labels].clip(-LOUDEST, LOUDEST))
        if self.regions is not None:
            weights *= np.tile(self.regions, (len(patches), 1))
        return weights, both[..., labels:]

    @cached_property
    def _outputs(self) -> Floats:
        return np.concatenate([self.weights, self.votes], 2)
