"""Labels that rule each other out, and the chance of each choice among them."""

import numpy as np

from foreread.study import Flags, Floats

# Two findings are rivals if chance would put them together in at least this many cases, since with
# fewer their never meeting proves nothing...
_EXPECTED_TOGETHER = 4
# ...and the archive has at most this share of that number, which allows for a mislabelled report.
_HARDLY_EVER = 0.05
# Rounds of fitting. With the few labels of one slot, it has settled long before.
_ROUNDS = 8
# The weight, in cases, of a choice that the archive never made.
_UNSEEN = 0.5


def are_rivals(first: Flags, second: Flags) -> bool:
    """Whether chance would often put two labels together, and the archive does not."""
    expected = first.sum() * second.sum() / max(len(first), 1)
    together = (first & second).sum()
    return bool(expected >= _EXPECTED_TOGETHER and together <= _HARDLY_EVER * expected)


class Combinations:
    """The ways in which the labels of one slot go together, such as left, right, both or neither.

    `truth` has a row for each case that has the finding, and a column for each label.
    """

    def __init__(self, truth: Flags) -> None:
        count = truth.shape[1]
        rows = np.vstack([np.zeros((1, count), bool), np.eye(count, dtype=bool), truth])
        self.rows, seen = np.unique(rows, axis=0, return_counts=True)
        self._weights = seen - (1 - _UNSEEN) * (self.rows.sum(1) < 2)

    def chances(self, probabilities: Floats) -> Floats:
        """Each row's probability, given each label's.

        The archive's shares are scaled until they agree with those, by iterative proportional
        fitting, which keeps how strongly the labels attract or exclude each other.
        """
        weights = self._weights / self._weights.sum()
        for _ in range(_ROUNDS):
            for has, wanted in zip(self.rows.T, probabilities.clip(1e-4, 1 - 1e-4), strict=True):
                share = weights @ has
                weights = weights * np.where(has, wanted / share, (1 - wanted) / (1 - share))
        return np.asarray(weights, np.float32)
