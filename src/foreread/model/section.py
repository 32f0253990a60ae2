"""One section's part of a model: from its images' vectors to its evidence."""

from collections.abc import Mapping, Set
from functools import cached_property

import numpy as np

from foreread.evidence import EVEN_ODDS, Evidence, Neighbour
from foreread.language.taxonomy.findings import OTHER
from foreread.model.plan import Plan
from foreread.retrieval.corpus import Corpus
from foreread.retrieval.gate import is_routed, rank_confidence
from foreread.runtime.stored import Stored, StoredFlags, StoredFloats
from foreread.study import Flags, Floats, Indices
from foreread.vision.heads.classifier import Classifier
from foreread.vision.heads.columns import LabelColumns
from foreread.vision.heads.decision import Decision
from foreread.vision.heads.linear import Linear, logit, sigmoid
from foreread.writing.composer.wording import Wording

# Similar cases retrieved for a section. The composer favours their wording, and the first few also
# vote. A plan's `routing.neighbours` can be no more than this.
NEIGHBOURS = 64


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

    `cases` are opaque keys, and `truth` has a row for each, in the order of `LabelColumns`.
    `reliability` turns `reliability_signs` into the section's confidence. `rarity` weighs n-grams
    for the composer. `knows_abnormal` is false if too few cases were abnormal to learn from.
    """

    labels: tuple[str, ...]
    cases: tuple[str, ...]
    truth: StoredFlags
    fusion: Fusion
    classifier: Classifier
    decision: Decision
    corpus: Corpus
    reliability: Linear
    wording: Wording
    rarity: StoredFloats
    knows_abnormal: bool

    @cached_property
    def rows(self) -> dict[str, int]:
        return {case: row for row, case in enumerate(self.cases)}

    @cached_property
    def columns(self) -> LabelColumns:
        return LabelColumns(self.labels)

    @cached_property
    def diseases(self) -> set[str]:
        """The labels that name an abnormality, not a feature or qualifier of one."""
        return self.columns.chosen(self.decision.findings)

    def labels_of(self, case: str) -> set[str]:
        return self.columns.chosen(self.truth[self.rows[case]])

    def evidence(
        self,
        pooled: Floats,
        attention_sums: Floats | None,
        plan: Plan,
        sensitivity: float | None,
        switched: Mapping[str, bool],
    ) -> Evidence:
        """Join the classifier's findings with the nearest cases, and say where they give doubt.

        `switched` are the labels that a clinician turned on or off.
        """
        vectors = self.fusion(pooled[None])
        probabilities = self.classifier.probabilities(vectors, attention_sums)
        similarities, rows = self.corpus.search(vectors, NEIGHBOURS)
        stated = self.decision(probabilities, sensitivity)
        for label, on in switched.items():
            if label in self.labels:  # an earlier model may have had others
                self.decision.switch(stated[0], probabilities[0], self.columns.of(label), on)
        hits = LabelColumns.abnormal(self.truth)[rows]
        signs = reliability_signs(
            probabilities, stated, self.decision.findings, hits[:, : plan.routing.neighbours]
        )
        confidence = float(sigmoid(self.reliability(signs))[0, 0])
        retrieval = rank_confidence(hits[0], plan.routing)
        routed = is_routed(retrieval, plan.routing)
        chances = self.columns.by_label(probabilities[0])
        names, abnormal = self.columns.chosen(stated[0]), bool(LabelColumns.abnormal(stated[0]))
        omitted = self.diseases.difference(names, switched)
        unsaid = [name for name in self.labels if name in omitted and chances[name] >= EVEN_ODDS]
        doubts = {
            f"Likely, and not stated: {'; '.join(unsaid)}.": bool(unsaid),
            (
                "The archive has too few abnormal cases to tell them from normal ones."
            ): not self.knows_abnormal,
            "The evidence is weak.": confidence < plan.confident,
            "The most similar archive cases disagree.": routed and hits[0, 0] != abnormal,
            "Something looks abnormal that the model cannot name.": OTHER in names,
        }
        return Evidence(
            probabilities=chances,
            stated=frozenset(names),
            abnormal=abnormal,
            confidence=confidence,
            neighbours=tuple(
                Neighbour(self.cases[row], row, similarity)
                for row, similarity in zip(rows[0].tolist(), similarities[0].tolist(), strict=True)
            ),
            retrieval_confidence=retrieval,
            routed=routed,
            doubts=tuple(doubt for doubt, holds in doubts.items() if holds),
            chosen=frozenset(switched),
        )


def reliability_signs(probabilities: Floats, stated: Flags, findings: Flags, hits: Flags) -> Floats:
    """The log-odds of each call by the classifier, and by the neighbours' vote."""
    strongest = (probabilities * (stated & findings)).max(1)
    abnormal = LabelColumns.abnormal(stated)
    chance = np.where(abnormal, strongest, 1 - LabelColumns.abnormal(probabilities))
    # One vote is added to each side, so that unanimous neighbours still give finite odds.
    vote = ((hits == abnormal[:, None]).sum(1) + 1) / (hits.shape[1] + 2)
    return logit(np.column_stack([chance, vote]).astype(np.float32))


def is_right(stated: Set[str], true: Set[str], abnormal: bool) -> bool:
    """Whether a section states a true finding or, stating none, is normal in its report."""
    return bool(stated & true) if stated else not abnormal
