"""The baseline for retrieval by organ: whole reports, found by one image or by a study's mean."""

import numpy as np

from foreread.drafting.observe import Observation
from foreread.evaluation.ablation.rows import Scope
from foreread.language.reports import Labels
from foreread.model.plan import Plan
from foreread.retrieval.training import build_corpus
from foreread.study import Floats
from foreread.training.labels import Labelling
from foreread.training.training_set import TrainingSet
from foreread.vision.trunk.projection import unit

# Studies retrieved: as many as R@5 scores.
_DEPTH = 5


class WholeReports:
    """A search over whole training reports, in place of one for each organ.

    Its retriever is trained as an organ's is, on whether the whole report is abnormal.
    """

    def __init__(
        self,
        training_set: TrainingSet,
        vectors: Floats,
        labelling: Labelling,
        scope: Scope,
        plan: Plan,
    ) -> None:
        self._training_set, self._labelling, self._scope, self._vectors = (
            training_set,
            labelling,
            scope,
            vectors,
        )
        self._ids = [study.id for study in training_set.features.studies]
        reported = [n for n, study in enumerate(self._ids) if study in labelling.reports]
        entries = [self._queries(vectors[training_set.rows[n]]) for n in reported]
        self._owners = np.repeat(reported, list(map(len, entries)))
        ill = {study for study, _, _ in labelling.rows()}
        abnormal = np.array([self._ids[n] in ill for n in self._owners])
        self._corpus = build_corpus(np.concatenate(entries), abnormal, plan.retriever, plan.seed)
        self._sizes = np.bincount(training_set.features.groups[self._owners])

    def for_study(self, observation: Observation) -> list[int]:
        return self._nearest(np.stack([image.vector for image in observation.images]), None)

    def for_training(self, study: int) -> list[int]:
        return self._nearest(
            self._vectors[self._training_set.rows[study]], self._training_set.features.groups[study]
        )

    def text(self, study: int) -> str:
        return self._labelling.reports[self._ids[study]].text(self._labelling.layout)

    def labels(self, study: int) -> Labels:
        return self._labelling.labels[self._ids[study]]

    def _nearest(self, vectors: Floats, excluded_group: int | None) -> list[int]:
        """Training studies, by their best match with any of the queries."""
        excluded = 0 if excluded_group is None else self._sizes[excluded_group]
        similarities, rows = self._corpus.search(self._queries(vectors), 4 * _DEPTH + excluded)
        studies = self._owners[rows.ravel()[np.argsort(-similarities.ravel(), kind="stable")]]
        others = studies[self._training_set.features.groups[studies] != excluded_group]
        return list(dict.fromkeys(others.tolist()))[:_DEPTH]

    def _queries(self, vectors: Floats) -> Floats:
        return unit(vectors if self._scope == "image" else vectors.mean(0, keepdims=True))
