"""One section's part of a model: from its images to each label's probability."""

from collections.abc import Set
from functools import cached_property

import numpy as np

from foreread.evidence import Neighbour
from foreread.model.plan import Plan
from foreread.retrieval.corpus import Corpus
from foreread.runtime.stored import Stored, StoredFlags, StoredFloats
from foreread.study import Floats, Indices
from foreread.vision.heads.classifier import Classifier
from foreread.vision.heads.columns import LabelColumns
from foreread.writing.phrasebook.book import Phrasebook

# Similar cases retrieved for a section. A plan's `routing.neighbours` can be no more than this.
NEIGHBOURS = 64
# Unless another is asked for, the share of held-out abnormal sections that are not called normal.
# A few hundred cases place that line only to within a hundredth, so this keeps 97% of new ones.
SENSITIVITY = 0.98
# With fewer cases, held-out scores are too few to calibrate on.
_FEWEST_CASES = 20
# The share of cases whose number of images counts as usual.
USUAL_SHARE = 0.9
# With fewer abnormal cases than it takes to miss one at that rate, their scores say little of the
# next one's, and a section is normal only below this chance of being abnormal.
_UNPROVEN_LINE = 0.1


class Fusion(Stored):
    """Joins a section's mean vector for each modality into one, with all on the same scale."""

    centres: StoredFloats
    scales: StoredFloats
    usual: StoredFlags  # the modalities that the section nearly always has

    def __call__(self, pooled: Floats) -> Floats:
        """A missing modality, which `pool` leaves as NaN, counts as an average one."""
        return np.nan_to_num((pooled - self.centres) * self.scales).reshape(len(pooled), -1)


def pool(vectors: Floats, modalities: Indices, count: int) -> Floats:
    """The mean of a section's image vectors for each modality, and NaN for a missing one."""
    pooled = np.full((count, vectors.shape[1]), np.nan, np.float32)
    for modality in np.unique(modalities):
        pooled[modality] = vectors[modalities == modality].mean(0)
    return pooled


class SectionModel(Stored):
    """All that was learned for one section: its classifier, its archive cases and their wording.

    `cases` are opaque keys. For each, `truth` has a row in the order of `LabelColumns`, and `texts`
    and `impressions` have its blanked words. `own_template` is the clinic's normal text, if it gave
    one. `usual_images` is as many as nearly all cases had at most.

    From held-out cases, `abnormal_percentiles` are those of the chance of abnormality in the
    abnormal ones, and `best_f1` has the threshold at which each column has its best F1.
    """

    labels: tuple[str, ...]
    cases: tuple[str, ...]
    truth: StoredFlags
    texts: tuple[str, ...]
    impressions: tuple[str, ...]
    own_template: str
    phrasebook: Phrasebook
    usual_images: int
    fusion: Fusion
    classifier: Classifier
    corpus: Corpus
    abnormal_percentiles: StoredFloats
    best_f1: StoredFloats

    @cached_property
    def rows(self) -> dict[str, int]:
        return {case: row for row, case in enumerate(self.cases)}

    @cached_property
    def columns(self) -> LabelColumns:
        return LabelColumns(self.labels)

    @cached_property
    def abnormal_cases(self) -> int:
        return int(LabelColumns.abnormal(self.truth).sum())

    def labels_of(self, case: str) -> set[str]:
        return self.columns.chosen(self.truth[self.rows[case]])

    def neighbours(self, pooled: Floats) -> tuple[Neighbour, ...]:
        similarities, rows = self.corpus.search(self.fusion(pooled[None]), NEIGHBOURS)
        found = zip(rows[0].tolist(), similarities[0].tolist(), strict=True)
        return tuple(Neighbour(self.cases[row], row, similarity) for row, similarity in found)

    def normal_below(self, sensitivity: float | None, confident: float) -> float:
        """The chance of abnormality under which the section is called normal."""
        line = float(np.quantile(self.abnormal_percentiles, 1 - (sensitivity or SENSITIVITY)))
        proven = self.abnormal_cases * (1 - SENSITIVITY) >= 1
        return min(line, 1 - confident, 1 if proven else _UNPROVEN_LINE)

    def is_borderline(self, abnormal: float, plan: Plan, sensitivity: float | None = None) -> bool:
        """Whether that chance of abnormality leaves it open if the section is normal."""
        return self.normal_below(sensitivity, plan.confident) <= abnormal < plan.confident

    def has_too_few_cases(self, plan: Plan) -> bool:
        return self.abnormal_cases < plan.min_patients or len(self.cases) < _FEWEST_CASES


def is_right(stated: Set[str], true: Set[str], abnormal: bool) -> bool:
    """Whether a section states only true findings or, stating none, is normal in its report."""
    return stated <= true if stated else not abnormal
