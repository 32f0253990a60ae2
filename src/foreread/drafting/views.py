"""Join a section's views so that a finding in one of them is not outvoted by the others."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from foreread.drafting.observe import ObservedImage
from foreread.evidence import EVEN_ODDS
from foreread.model.section import SectionModel, pool
from foreread.study import Floats, Indices
from foreread.vision.heads.columns import LabelColumns

# The best few of many normal views often pass even odds by chance, so their odds are divided by
# this. At 3, more than one thyroid nodule in twenty is lost beside twelve normal views.
_CHANCE = 2
# A view stands out if it scores above this, and nine in ten of those that do not are under _ABSENT.
_PRESENT = 2 / 3
_ABSENT = 0.05
_MOST_OTHERS = 0.9
# In a study of the usual size, the classifier is right more often than a view that stands out. So
# that view counts for only this, which makes a suggestion and a doubt.
_SUGGESTED = 0.45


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

        The classifier learned from cases of a few images. So in a larger study, each abnormality is
        also judged on as many views as those had, and its sides and features are read from the same
        views. One view alone is a poor witness, and is heard only where it stands out.
        """
        joined = self._all_together.copy()
        usual, most = self._model.usual_images, np.bincount(self._modalities).max()
        if most == 1:
            return joined
        alone, families = self._each_alone, self._model.classifier.families
        if most > usual:
            chosen = [self._best(alone[:, family[0]], usual) for family in families]
            for family, row in zip(families, self._together(chosen), strict=True):
                seen = row[family[0]]
                _raise(joined, family, row, seen / (seen + _CHANCE * (1 - seen)))
        for family in families:
            if _stands_out(scores := alone[:, family[0]]):
                counted = scores.max() if most > usual else _SUGGESTED
                _raise(joined, family, alone[scores.argmax()], counted)
        joined[LabelColumns.ABNORMAL] = max(joined[family[0]] for family in families)
        return joined

    def contested(self) -> set[str]:
        """The findings that the views as a whole do not show, and in which none stands out.

        If one is stated all the same, it rests on a few views that may only be the luckiest.
        """
        flags = np.zeros(len(self._all_together), bool)
        for column, *_ in self._model.classifier.families if len(self._vectors) > 1 else ():
            unlikely = self._all_together[column] < EVEN_ODDS
            flags[column] = unlikely and not _stands_out(self._each_alone[:, column])
        return self._model.columns.chosen(flags)

    @cached_property
    def _all_together(self) -> Floats:
        sums = None if self._sums is None else np.tensordot(self._shares, self._sums, 1)[None]
        return np.asarray(self._scored(self.pooled[None], sums)[0])

    @cached_property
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


def _stands_out(scores: Floats) -> bool:
    """Whether some views clearly show a finding, and the rest clearly do not."""
    others = scores[scores <= _PRESENT]
    return 0 < len(others) < len(scores) and bool(np.quantile(others, _MOST_OTHERS) < _ABSENT)


def _raise(joined: Floats, family: Sequence[int], row: Floats, probability: float) -> None:
    """Raise a finding to this probability, with its sides and features as they are in `row`.

    Chosen views that show no one finding never make a section abnormal, only uncertain.
    """
    if family[0] == LabelColumns.ABNORMAL:
        probability = min(probability, _SUGGESTED)
    if probability > joined[family[0]]:
        joined[family] = row[family] * (probability / row[family[0]])
