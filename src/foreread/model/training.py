"""Train a model from an archive."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from foreread.archive.pixels import decode
from foreread.archive.problems import Problem
from foreread.archive.reading import Archive
from foreread.archive.splits import assign_folds, training_studies
from foreread.archive.thumbnails import thumbnail
from foreread.errors import ArchiveError
from foreread.language.clauses import sentences
from foreread.language.labelling import Labeller
from foreread.language.lexicon import lexicon
from foreread.language.taxonomy import Taxonomy
from foreread.model.card import Card, SectionFigures
from foreread.model.cases import case_key
from foreread.model.labelling import Labelling, label_studies, organs
from foreread.model.looking import MIN_PATIENTS, Looked, check_enough, file_digests, look
from foreread.model.model import Model
from foreread.model.plan import Plan
from foreread.model.routing import Pictures, Routed, route_labelled, route_organs
from foreread.model.section import pool
from foreread.model.section_training import Case, train_section
from foreread.model.state import Coverage, State, Writing
from foreread.parallel import in_order
from foreread.progress import Progress, step
from foreread.study import File, Study
from foreread.vision.cache import cached_trunk
from foreread.writing.impression import usual_all_clear

_UNNAMED_SHOWN = 20


def train_model(
    archive: Archive,
    plan: Plan,
    taxonomy: Taxonomy | None,
    progress: Progress,
    report: Callable[[Sequence[Problem]], None],
) -> Model:
    """`report` hears of everything that is left out, as soon as it is known."""
    digests = file_digests(archive.studies, progress)
    studies, leaks = training_studies(archive.studies, digests)
    problems = [*archive.problems, *leaks]
    check_enough(studies, problems)
    labelling = None
    if any(study.report for study in studies):
        mine = partial(label_studies, studies, organs(archive, studies), plan, taxonomy)
        labelling = step(progress, "Mining the reports", mine)
        problems += labelling.problems
        studies = [study for study in studies if study.id in labelling.reports]
    report(problems)
    trunk = step(
        progress,
        "Preparing the trunk",
        partial(cached_trunk, plan.trunk, plan.image_size, plan.depths),
    )
    examples = [
        Study(f"\0{image.file.name}", (image,), patient_id=f"\0{image.file.name}")
        for image in archive.examples
    ]
    unusable: list[Problem] = []
    looked = look([*studies, *examples], digests, trunk, plan, progress, unusable)
    report(unusable)
    keys = [
        case_key(study, [digests[image.file] for image in study.images]) for study in looked.studies
    ]
    trainer = _Trainer(looked, keys, plan, progress)
    if not labelling:
        trainer.routers_alone()
    writing = trainer.writing(labelling) if labelling else None
    real = [
        (key, study) for key, study in zip(keys, looked.studies, strict=True) if study.id[0] != "\0"
    ]
    routers = {"organ": trainer.organs.accuracy, "modality": trainer.modalities.accuracy}
    state = State(
        plan=plan,
        card=Card(
            studies=len(real),
            patients=len({study.patient_id for _, study in real}),
            images=len(looked.vectors),
            routers={name: accuracy for name, accuracy in routers.items() if accuracy is not None},
            sections=trainer.figures,
            unnamed={
                name: _unnamed(labelling, name, plan) for name in trainer.figures if labelling
            },
            notes=tuple(map(str, trainer.notes)),
        ),
        cases={key: study.id for key, study in real},
        most_images=max(len(study.images) for study in looked.studies),
        projection=looked.projection,
        familiarity=looked.familiarity,
        organ_router=trainer.organs.router,
        modality_router=trainer.modalities.router,
        writing=writing,
    )
    report(trainer.notes)
    small = in_order(lambda file: thumbnail(decode(file)[0]), trainer.shown.values())
    pictures = progress(small, "Making thumbnails", len(trainer.shown))
    return Model(
        state, trunk, {name: picture for picture, name in zip(pictures, trainer.shown, strict=True)}
    )


class _Trainer:
    """Fits the routers and the sections to images that have been looked at."""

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


def _unnamed(labelling: Labelling, section: str, plan: Plan) -> tuple[str, ...]:
    """Clauses that no label covers and that several patients share, the commonest first."""
    labeller = Labeller(labelling.taxonomy, section)
    used = {
        (report.patient_id, reading.clause.text)
        for report in labelling.reports.values()
        for sentence in sentences(report.sections.get(section, ""), labeller.lexicon)
        for reading in labeller.read(sentence)
        if reading.other and "[" not in reading.clause.text
    }
    ranked = sorted(Counter(text for _, text in used).items(), key=lambda item: (-item[1], item[0]))
    return tuple(text for text, patients in ranked[:_UNNAMED_SHOWN] if patients >= plan.min_shared)
