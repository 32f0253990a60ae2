"""Sort the training images by modality and organ, and pair them with the reports' sections."""

from collections.abc import Callable
from functools import partial

import numpy as np

from foreread.archive.problems import Problem
from foreread.archive.splits import assign_folds
from foreread.errors import ArchiveError
from foreread.language.rules.lexicon import lexicon
from foreread.model.cases import Case, case_key
from foreread.model.plan import Plan
from foreread.model.state import Coverage
from foreread.runtime.parallel import one_thread
from foreread.runtime.progress import Progress, step
from foreread.study import Patches
from foreread.training.features import MIN_PATIENTS, ImageFeatures
from foreread.training.labels import Labelling
from foreread.training.routers import route_labelled, route_organs
from foreread.vision.heads.router_training import train_router
from foreread.vision.heads.training_images import TrainingImages


class TrainingSet:
    """The training images, sorted by modality and organ, and paired with the reports' sections.

    `cases` has those of each section that can be learned, and `notes` say what cannot. For each
    study, `rows` are the numbers of its `images`, and `keys` has its opaque key. `organs` and
    `modalities` are the routers that did the sorting.
    """

    def __init__(
        self,
        features: ImageFeatures,
        patches: Callable[[int], Patches],
        labelling: Labelling | None,
        plan: Plan,
        progress: Progress,
    ) -> None:
        self.features = features
        self.images = [image for study in features.studies for image in study.images]
        counts = [len(study.images) for study in features.studies]
        owners = np.repeat(np.arange(len(counts)), counts)
        self.rows = np.split(np.arange(len(owners)), np.cumsum(counts)[:-1])
        self.keys = [
            case_key(study, (features.digests[n] for n in rows))
            for study, rows in zip(features.studies, self.rows, strict=True)
        ]
        self.folds = assign_folds(features.groups, plan.folds, plan.seed)
        self.pictures = TrainingImages(features.vectors, patches, owners, self.folds[owners])
        self._train = partial(train_router, attention=plan.attention, seed=plan.seed)
        modalities = [image.modality for image in self.images]
        self.coverage: dict[str, Coverage] = {}
        self.cases: dict[str, list[Case]] = {}
        self.notes: list[Problem] = []
        with one_thread():
            self.modalities = route_labelled(self.pictures, modalities, self._train)
            step(progress, "Training the router", partial(self._route, labelling))
        self.modality_count = len(self.modalities.router.names) if self.modalities.router else 1

    def _route(self, labelling: Labelling | None) -> None:
        shown = [image.organ for image in self.images]
        if labelling is None:
            self.organs = route_labelled(self.pictures, shown, self._train)
            if not (self.organs.router or self.modalities.router):
                raise ArchiveError(
                    "An archive without reports needs images of at least two organs or modalities."
                )
            return
        sections, rules = labelling.layout.sections, lexicon(labelling.taxonomy.language)
        labels = (labelling.labels.get(study.id, {}) for study in self.features.studies)
        written = np.array([[section.name in report for section in sections] for report in labels])
        self.organs, coverage = route_organs(
            self.pictures, shown, sections, written, rules, self._train
        )
        for section, covered in zip(sections, coverage, strict=True):
            self.coverage[section.name] = covered
            cases = self._cases(labelling, section.name, covered)
            where = f"section '{section.name}'"
            if len(np.unique(self.features.groups[[case.study for case in cases]])) < MIN_PATIENTS:
                what = (
                    f"fewer than {MIN_PATIENTS} patients have it and an image of its organ, so it "
                    "is never assessed"
                )
                self.notes.append(Problem(where, what))
                continue
            if covered.fewest_images != 0:
                what = (
                    "the router cannot tell its images from other sections'; if they differ, add "
                    "an organ column or examples"
                )
                self.notes.append(Problem(where, what))
            self.cases[section.name] = cases
        if not self.cases:
            raise ArchiveError(f"No section can be learned. {self.notes[0]}.")

    def _cases(self, labelling: Labelling, section: str, coverage: Coverage) -> list[Case]:
        """Each study that has both the section and an image for it."""
        included, cases = coverage.includes(self.organs.classes), []
        for number, (study, rows) in enumerate(zip(self.features.studies, self.rows, strict=True)):
            images, report = rows[included[rows]], labelling.labels.get(study.id, {})
            # With no organ of its own, a section that a report leaves out had nothing to say.
            if len(images) and (section in report or (report and coverage.organs is None)):
                written, labels = labelling.reports[study.id], report.get(section, set())
                text = written.sections.get(section, "")
                cases.append(
                    Case(number, self.keys[number], text, written.impression, labels, images)
                )
        return cases
