"""The finding classifier: a calibrated probability for each label."""

from functools import cached_property

import numpy as np

from foreread.runtime.stored import Stored, StoredFloats
from foreread.study import Floats
from foreread.vision.heads.attention import Attention
from foreread.vision.heads.columns import LabelColumns
from foreread.vision.heads.linear import Linear, sigmoid


class Classifier(Stored):
    """A section's finding classifier, with an output for each of its `LabelColumns`.

    A label's score is its probability given its parent, so a side is never likelier than the
    finding that it describes, and no finding is likelier than that something is wrong. It is the
    sum of a linear head on the whole images and, weighed by `trust`, attention on their patches.
    Attention also looks for each two-sided finding in each half of the images. Those scores follow
    the labels', and `halves` has how much each adds to each label's.
    """

    head: Linear
    attention: Attention | None
    trust: StoredFloats
    parents: tuple[int | None, ...]
    halves: StoredFloats | None = None

    def probabilities(self, vectors: Floats, attention_sums: Floats | None) -> Floats:
        scores = self.head(vectors)
        if self.attention and attention_sums is not None:
            own, by_half = np.split(self.attention.scores(attention_sums), [len(self.trust)], -1)
            scores += self.trust * own + (0 if self.halves is None else by_half @ self.halves)
        return chain(sigmoid(scores), self.parents)

    @cached_property
    def families(self) -> list[list[int]]:
        """The column of any abnormality alone, and then each abnormality's with all below it."""
        families = {LabelColumns.ABNORMAL: [LabelColumns.ABNORMAL]}
        for column, parent in enumerate(self.parents):
            if parent in families:
                families[column] = [] if parent == LabelColumns.ABNORMAL else families[parent]
                families[column].append(column)
        return [family for column, family in families.items() if family[0] == column]


def chain(conditional: Floats, parents: tuple[int | None, ...]) -> Floats:
    """From each column's probability given its parent to its probability outright."""
    probabilities = np.array(conditional)
    for column, parent in enumerate(parents):
        if parent is not None:
            probabilities[:, column] *= probabilities[:, parent]
    return probabilities
