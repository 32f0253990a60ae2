"""Fit the routers and the sections to images that have been looked at."""

from collections import Counter
from functools import partial

import numpy as np

from foreread.archive.problems import Problem
from foreread.archive.splits import assign_folds
from foreread.errors import ArchiveError
from foreread.language.lexicon import lexicon
from foreread.model.card import SectionFigures
from foreread.model.labelling import Labelling
from foreread.model.looking import MIN_PATIENTS, Looked
from foreread.model.plan import Plan
from foreread.model.routing import Pictures, Routed, route_labelled, route_organs
from foreread.model.section import pool
from foreread.model.section_training import Case, train_section
from foreread.model.state import Coverage, Writing
from foreread.progress import Progress, step
from foreread.study import File
from foreread.writing.impression import usual_all_clear


class Heads:
    """`shown` has the image for each thumbnail, and `notes` what could not be learned."""

    def __init__(self, looked: Looked, keys: list[str], plan: Plan, progress: Progress) -> None:
        self._looked, self._keys, self._plan, self._progress = looked, keys, plan, progress
        self._images = [image for study in looked.studies for image in study.images]
        counts = [len(study.images) for study in looked.studies]
        owners = np.repeat(np.arange(len(counts)), counts)
        self._rows = np.split(np.arange(len(owners)), np.cumsum(counts)[:-1])
        self._pictures = Pictures(
            looked.vectors, owners, assign_folds(looked.groups, plan.folds, plan.seed)[owners]
        )
        self.modalities = route_labelled(self._pictures, [image.modality for image in self._images])
        self.organs = Routed(None, np.zeros(len(owners), np.intp))
        self.figures: dict[str, SectionFigures] = {}
        self.shown: dict[str, File] = {}
        self.notes: list[Problem] = []

    def routers_alone(self) -> None:
        self.organs = route_labelled(self._pictures, [image.organ for image in self._images])
        if not (self.organs.router or self.modalities.router):
            raise ArchiveError(
                "An archive without reports needs images of at least two organs or modalities."
            )

    def writing(self, labelling: Labelling) -> Writing:
        layout, rules = labelling.layout, lexicon(labelling.taxonomy.language)
        labels = [labelling.labels.get(study.id, {}) for study in self._looked.studies]
        written = np.array(
            [[section.name in found for section in layout.sections] for found in labels]
        )
        shown = [image.organ for image in self._images]
        route = partial(route_organs, self._pictures, shown, layout.sections, written, rules)
        self.organs, coverage = step(self._progress, "Training the router", route)
        sections = {}
        for number, section in enumerate(
            self._progress(layout.sections, "Training sections", len(layout.sections))
        ):
            cases = self._cases(labelling, section.name, coverage[number])
            groups = self._looked.groups[list(cases)]
            where = f"section '{section.name}'"
            if len(np.unique(groups)) < MIN_PATIENTS:
                what = (
                    f"fewer than {MIN_PATIENTS} patients have it and an image of its organ, so it "
                    "is never assessed"
                )
                self.notes.append(Problem(where, what))
                continue
            if coverage[number].fewest_images != 0:
                what = (
                    "the router cannot tell its images from other sections'; if they differ, add "
                    "an organ column or examples"
                )
                self.notes.append(Problem(where, what))
            folds = assign_folds(groups, self._plan.folds, self._plan.seed)
            sections[section.name], self.figures[section.name] = train_section(
                section.name,
                [case for case, _ in cases.values()],
                folds,
                labelling.taxonomy,
                self._plan,
            )
            self.shown |= {f"{case.key}-{number}": file for case, file in cases.values()}
        if not sections:
            raise ArchiveError(f"No section can be learned. {self.notes[0]}.")
        abnormal = {study for study, _, _ in labelling.rows()}
        reports = labelling.reports.values()
        texts = Counter(report.text(layout) for report in reports)
        return Writing(
            layout=layout,
            taxonomy=labelling.taxonomy,
            coverage={
                section.name: own for section, own in zip(layout.sections, coverage, strict=True)
            },
            sections=sections,
            all_clear=usual_all_clear(
                ((r.patient_id, r.impression) for r in reports if r.study_id not in abnormal),
                rules,
                self._plan.min_patients,
            ),
            commonest_report=texts.most_common(1)[0][0],
        )

    def _cases(
        self, labelling: Labelling, section: str, coverage: Coverage
    ) -> dict[int, tuple[Case, File]]:
        """By study, each case that has both the section and an image for it."""
        router, cases = self.modalities.router, {}
        for number, (study, rows) in enumerate(zip(self._looked.studies, self._rows, strict=True)):
            own = rows[coverage.includes(self.organs.classes[rows])]
            found = labelling.labels.get(study.id, {})
            # With no organ of its own, a section that a report leaves out had nothing to say.
            if len(own) and (section in found or (found and coverage.organs is None)):
                modalities = len(router.names) if router else 1
                pooled = pool(self._looked.vectors[own], self.modalities.classes[own], modalities)
                text = labelling.reports[study.id].sections.get(section, "")
                case = Case(self._keys[number], text, found.get(section, set()), pooled)
                cases[number] = case, self._images[own[0]].file
        return cases
