"""From probabilities to the labels that a draft states, without contradictions."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from foreread.runtime.stored import Stored, StoredFlags, StoredFloats
from foreread.study import Flags, Floats
from foreread.vision.heads.columns import LabelColumns

# For each column, groups of columns: it is stated only with one column of each group.
Needs = tuple[tuple[tuple[int, ...], ...], ...]

# Two labels are rivals if chance would put them together in at least this many cases, since with
# fewer their never meeting proves nothing...
_EXPECTED_TOGETHER = 4
# ...and the archive has at most this share of that number, which allows for a mislabelled report.
_HARDLY_EVER = 0.05


class Decision(Stored):
    """The rules that choose which of a section's labels to state, from their probabilities.

    `rivals` are pairs of columns that rule each other out. `abnormal` has the percentiles of the
    chance of abnormality in held-out abnormal cases, from which a sensitivity takes its cut.
    """

    thresholds: StoredFloats
    findings: StoredFlags  # the columns that name an abnormality, not a feature or qualifier of one
    needs: Needs
    rivals: tuple[tuple[int, int], ...]
    abnormal: StoredFloats

    def __call__(self, probabilities: Floats, sensitivity: float | None = None) -> Flags:
        """Normal or abnormal first, then the findings, then what describes them.

        With a `sensitivity`, the first cut is lowered to catch that share of abnormal cases.
        """
        stated = probabilities >= self.thresholds
        abnormal = LabelColumns.abnormal(stated)
        if sensitivity:
            cut = np.quantile(self.abnormal, 1 - sensitivity)
            abnormal |= LabelColumns.abnormal(probabilities) >= cut
        for a, b in self.rivals:
            both, first = stated[:, a] & stated[:, b], probabilities[:, a] >= probabilities[:, b]
            stated[:, a] &= ~both | first
            stated[:, b] &= ~(both & first)
        self._drop_unmet(stated)
        # An abnormal section names at least its likeliest finding.
        alone = self.findings & np.array(
            [needs in ((), ((LabelColumns.ABNORMAL,),)) for needs in self.needs]
        )
        silent = np.flatnonzero(abnormal & ~(stated & self.findings).any(1))
        stated[silent, (probabilities[silent] * alone).argmax(1)] = True
        return stated

    def switch(self, stated: Flags, probabilities: Floats, column: int, on: bool) -> None:
        """State a label of one case and what it needs, or drop it and what needs it."""
        stated[column] = on
        for group in self.needs[column] if on else ():
            if not stated[list(group)].any():
                self.switch(stated, probabilities, max(group, key=lambda n: probabilities[n]), True)
        self._drop_unmet(stated[None])
        stated[LabelColumns.ABNORMAL] = (stated & self.findings).any()

    def _drop_unmet(self, stated: Flags) -> None:
        before = -1
        while before != (before := stated.sum()):
            for column, groups in enumerate(self.needs):
                for group in groups:
                    stated[:, column] &= stated[:, group].any(1)


def find_rivals(truth: Flags, parents: Sequence[int | None]) -> tuple[tuple[int, int], ...]:
    """Labels with one parent that chance would often put together, and the archive does not."""
    rivals = []
    for a, b in combinations(range(truth.shape[1]), 2):
        if (parent := parents[a]) is not None and parent == parents[b]:
            expected = truth[:, a].sum() * truth[:, b].sum() / max(truth[:, parent].sum(), 1)
            if (
                expected >= _EXPECTED_TOGETHER
                and (truth[:, a] & truth[:, b]).sum() <= _HARDLY_EVER * expected
            ):
                rivals.append((a, b))
    return tuple(rivals)
