"""Join a section's views so that a finding in one of them is not outvoted by the others."""

import math
from collections.abc import Sequence

import numpy as np

from foreread.drafting.observe import ObservedImage
from foreread.model.section import SectionModel, pool
from foreread.study import Floats, Indices
from foreread.vision.heads.columns import LabelColumns

# From fewer views than the archive's cases have, a score is noisier, and counts only from here.
_CLEAR = 0.8


class Views:
    """Every frame of a section's images."""

    def __init__(
        self, section: str, observed: Sequence[ObservedImage], model: SectionModel
    ) -> None:
        self._model, counts = model, [len(image.frames) for image in observed]
        self._vectors = np.concatenate([image.frames for image in observed])
        self._modalities = np.repeat([image.modality for image in observed], counts)
        self._kinds = len(model.fusion.usual)
        vectors = np.stack([image.vector for image in observed])
        self.pooled = pool(vectors, np.array([image.modality for image in observed]), self._kinds)
        self._sums = None
        if model.classifier.attention:
            self._sums = np.concatenate([image.attention_sums[section] for image in observed])
        self._shares = np.repeat(1 / np.array(counts, np.float32), counts)

    def probabilities(self) -> Floats:
        """Each column's probability.

        The classifier learned from cases of a few images. So each abnormality is also judged on
        the few views that show it best, and its sides and features are read from the same views.
        """
        sums = None if self._sums is None else np.tensordot(self._shares, self._sums, 1)[None]
        joined: Floats = self._scored(self.pooled[None], sums)[0]
        usual, most = self._model.usual_images, np.bincount(self._modalities).max()
        sizes = [(n, bar) for n, bar in ((usual, 0), (math.ceil(usual / 2), _CLEAR)) if n < most]
        if not sizes:
            return joined
        alone, families = self._each_alone(), self._model.classifier.families
        for size, bar in sizes:
            chosen = [self._best(alone[:, family[0]], size) for family in families]
            for family, row in zip(families, self._together(chosen), strict=True):
                if row[family[0]] > max(joined[family[0]], bar):
                    joined[family] = row[family]
        joined[LabelColumns.ABNORMAL] = max(joined[family[0]] for family in families)
        return joined

    def _each_alone(self) -> Floats:
        """From each view in place of all those of its modality."""
        count = len(self._vectors)
        pooled = np.repeat(self.pooled[None], count, 0)
        pooled[np.arange(count), self._modalities] = self._vectors
        if self._sums is None:
            return self._scored(pooled, None)
        others = (np.arange(self._kinds)[:, None] != self._modalities) * self._shares
        return self._scored(
            pooled, self._sums + np.tensordot(others, self._sums, 1)[self._modalities]
        )

    def _best(self, scores: Floats, size: int) -> Indices:
        """The views of each modality that score highest."""
        ranked = np.argsort(-scores, kind="stable")
        kinds = self._modalities[ranked]
        return np.concatenate([ranked[kinds == kind][:size] for kind in range(self._kinds)])

    def _together(self, chosen: Sequence[Indices]) -> Floats:
        pooled = [pool(self._vectors[own], self._modalities[own], self._kinds) for own in chosen]
        sums = None if self._sums is None else self._sums[np.stack(chosen)].sum(1)
        return self._scored(np.stack(pooled), sums)

    def _scored(self, pooled: Floats, sums: Floats | None) -> Floats:
        return self._model.classifier.probabilities(self._model.fusion(pooled), sums)
