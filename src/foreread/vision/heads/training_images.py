"""The training images, as the heads see them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foreread.study import Flags, Floats, Indices, Patches


@dataclass(frozen=True, slots=True)
class TrainingImages:
    """The images that a router learns from, a row for each, in order of study.

    `studies` and `folds` give each image's number of both. An example image counts as a study with
    no report.
    """

    vectors: Floats
    patches: Callable[[int], Patches]
    studies: Indices
    folds: Indices

    def only(self, kept: Flags) -> "TrainingImages":
        rows = np.flatnonzero(kept)
        return TrainingImages(
            self.vectors[rows],
            lambda n: self.patches(rows[n]),
            self.studies[rows],
            self.folds[rows],
        )
