"""Fact-Flow's classifier: a calibrated probability for each label, and the labels to state."""

import numpy as np

from foreread.stored import Stored, StoredFlags, StoredFloats
from foreread.study import Flags, Floats
from foreread.vision.linear import Linear, sigmoid


class Classifier(Stored):
    """Column 0 is "the section is abnormal"; the labels follow, each after its parent.

    A label's score is its probability given its parent, so a side is never likelier than the
    finding that it describes, and no finding is likelier than that something is wrong.
    """

    head: Linear
    parents: tuple[int | None, ...]
    thresholds: StoredFloats
    findings: StoredFlags  # the columns that name an abnormality, not a feature or qualifier of one

    def probabilities(self, vectors: Floats) -> Floats:
        return chain(sigmoid(self.head(vectors)), self.parents)

    def decide(self, probabilities: Floats) -> Flags:
        """Normal or abnormal first, then the findings, then what describes them."""
        stated = probabilities >= self.thresholds
        # An abnormal section names at least its likeliest finding.
        silent = np.flatnonzero(stated[:, 0] & ~(stated & self.findings).any(1))
        stated[silent, (probabilities[silent] * self.findings).argmax(1)] = True
        for column, parent in enumerate(self.parents):
            if parent is not None:
                stated[:, column] &= stated[:, parent]
        return stated


def chain(conditional: Floats, parents: tuple[int | None, ...]) -> Floats:
    probabilities = np.array(conditional)
    for column, parent in enumerate(parents):
        if parent is not None:
            probabilities[:, column] *= probabilities[:, parent]
    return probabilities
