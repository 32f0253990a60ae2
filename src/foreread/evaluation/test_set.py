"""An archive's test studies as a model observes them, and the scores of any texts for them."""

from collections.abc import Sequence
from contextlib import closing
from functools import cached_property

import numpy as np

from foreread.archive.read import Archive
from foreread.drafting.model import Model
from foreread.errors import ArchiveError
from foreread.evaluation.questions import Questions
from foreread.evaluation.radfact import radfact
from foreread.evaluation.scoring import (
    Metric,
    Reading,
    read_texts,
    score_accuracy,
    score_f1,
    score_wording,
    share,
    without_blanks,
)
from foreread.language.labelling import ReportLabeller
from foreread.language.reports import Labels, Report, ReportReader
from foreread.language.rules.detection import readable_studies
from foreread.llm.client import Llm
from foreread.model.cases import case_key
from foreread.runtime.progress import Progress
from foreread.vision.trunk.cache import ImageCache

# For each section, the labels of the cases retrieved for it, the nearest first.
Retrieved = dict[str, list[set[str]]]

RECALL_AT = (1, 5)  # the numbers of nearest cases that retrieval is scored on


class TestSet:
    """The studies that a model is scored on, with what their images show and their true labels.

    They are the test split or, in an archive without one, every patient that the model was not
    trained on.
    """

    def __init__(self, model: Model, archive: Archive, progress: Progress) -> None:
        self._model, self._archive, self._progress = model, archive, progress
        state, writing = model.state, model.state.writing
        tests = [study for study in archive.studies if study.split == "test"] or list(
            archive.studies
        )
        if not tests:
            raise ArchiveError(
                "The archive has no study with images. `foreread check` shows what was read."
            )
        self.has_reports = writing is not None and all(study.report for study in tests)
        if writing and self.has_reports:
            rules, tests, _ = readable_studies(tests)
            if rules.code != writing.taxonomy.language:
                raise ArchiveError(
                    f"The archive's reports are in {rules.name}, and the model's are not."
                )
        with closing(ImageCache(model.trunk)) as cache:
            observed = list(
                progress(model.observe(tests, cache), "Encoding test studies", len(tests))
            )
        learned = {
            s.patient_id
            for s, observation in observed
            if case_key(s, observation.digests) in state.cases
        }
        self.observed = [
            (study, observation)
            for study, observation in observed
            if study.patient_id not in learned
        ]
        if not self.observed:
            raise ArchiveError(
                "The model was trained on every patient that could be tested. Add a split column "
                "with some rows marked test and train again, or give another archive. The model's "
                "card.md has cross-validated figures."
            )
        self.references = [study.report for study, _ in self.observed]
        self.patients = np.unique(
            [study.patient_id for study, _ in self.observed], return_inverse=True
        )[1]

    @cached_property
    def truth(self) -> list[Labels]:
        labeller = ReportLabeller(self._model.writing.layout, self._model.writing.taxonomy)
        return list(map(labeller.labels, self._reports))

    @cached_property
    def questions(self) -> Questions:
        sections = (report.sections for report in self._reports)
        return Questions(list(map(Reading, sections, self.truth)), self._model.writing)

    def score(self, texts: Sequence[str], judge: Llm | None = None) -> dict[str, Metric]:
        writing = self._model.writing
        readings = read_texts(texts, writing)
        stated = [reading.labels for reading in readings]
        metrics = (
            self.questions.of_texts(readings)
            | score_f1(stated, self.truth, writing)
            | score_accuracy(stated, self.truth, writing)
            | score_wording(texts, self.references)
        )
        if judge:
            written = list(map(without_blanks, texts))
            metrics |= radfact(judge, written, self._blanked, self._progress)
        return metrics

    def score_retrieval(self, retrieved: Sequence[Retrieved]) -> dict[str, Metric]:
        """A hit is a case with exactly the report's findings, features and qualifiers aside."""
        writing = self._model.writing
        diseases = {name: {*writing.taxonomy.diseases(name)} for name in writing.sections}

        def recall(nearest: Retrieved, true: Labels, depth: int) -> tuple[int, int]:
            hits = sum(
                any(not (case ^ true[name]) & diseases[name] for case in cases[:depth])
                for name, cases in nearest.items()
                if name in true
            )
            return hits, len(true)

        pairs = list(zip(retrieved, self.truth, strict=True))
        return {
            f"r@{depth}": share([recall(*pair, depth) for pair in pairs]) for depth in RECALL_AT
        }

    @cached_property
    def _blanked(self) -> list[str]:
        """The references as a judge may see them: with no name, and no word of few patients."""
        layout = self._model.writing.layout
        return [self._reader.without_rare_words(report).text(layout) for report in self._reports]

    @cached_property
    def _reports(self) -> list[Report]:
        return [self._reader.read(study, self._model.writing.layout) for study, _ in self.observed]

    @cached_property
    def _reader(self) -> ReportReader:
        taxonomy, shared = self._model.writing.taxonomy, self._model.state.plan.min_shared
        return ReportReader(self._archive.studies, taxonomy.rules, shared, taxonomy)
