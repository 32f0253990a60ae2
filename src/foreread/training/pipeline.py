"""Train a model from an archive."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from foreread.archive.images.decode import decode
from foreread.archive.images.thumbnails import thumbnail
from foreread.archive.problems import Problem
from foreread.archive.read import Archive
from foreread.archive.splits import training_studies
from foreread.drafting.model import Model, open_trunk
from foreread.errors import ArchiveError
from foreread.language.privacy.blanks import BLANK
from foreread.language.reports import Report
from foreread.language.taxonomy.findings import Taxonomy
from foreread.llm.client import Llm
from foreread.model.card import Card, SectionFigures
from foreread.model.cases import CaseSource, thumbnail_name
from foreread.model.folder import ModelContents
from foreread.model.plan import Plan
from foreread.model.state import ModelState
from foreread.runtime.parallel import in_order
from foreread.runtime.progress import Progress, step
from foreread.study import Study
from foreread.training.encoders import TunedEncoders, tune_encoders
from foreread.training.features import check_enough, extract_features, file_digests
from foreread.training.labels import Labelling, label_studies
from foreread.training.own_template import read_template
from foreread.training.report_model import fit_sections
from foreread.training.training_set import TrainingSet
from foreread.training.writer import tune_writer, writer_examples
from foreread.vision.trunk.cache import ImageCache, cached_trunk

# Wordings without a label that the model card lists, for each section.
_UNNAMED_SHOWN = 20


class Training:
    """A training run, from which several models can be fitted without reading the archive again.

    They share its labels, image features and routers, so their plans must agree on the trunk and
    the taxonomy. `report` is told of everything that is left out, as soon as it is known.
    `template` is the clinic's own normal report.
    """

    def __init__(
        self,
        archive: Archive,
        plan: Plan,
        progress: Progress,
        report: Callable[[Sequence[Problem]], None],
        taxonomy: Taxonomy | None = None,
        llm: Llm | None = None,
        ray: str | None = None,
        template: str = "",
    ) -> None:
        self._progress = progress
        digests = file_digests(archive.studies, progress)
        studies, leaks = training_studies(archive.studies, digests)
        problems = [*archive.problems, *leaks]
        check_enough(studies, problems)
        self.labelling, self._template = None, Report("", "", {})
        if any(study.report for study in studies):
            mine = partial(
                label_studies, studies, archive.organs, plan, taxonomy, (), llm, progress
            )
            self.labelling = mine() if llm else step(progress, "Mining the reports", mine)
            problems += self.labelling.problems
            if template:
                layout, mined = self.labelling.layout, self.labelling.taxonomy
                self._template, left_out = read_template(template, layout, mined)
                problems[:0] = left_out
            studies = [study for study in studies if study.id in self.labelling.reports]
        elif template or plan.tuning or plan.writer.kind != "composer":
            raise ArchiveError(
                "A template, a tuned encoder or a writer needs an archive with reports."
            )
        report(problems)
        export = partial(cached_trunk, plan.trunk, plan.image_size, plan.depths)
        self._trunk = open_trunk(step(progress, "Preparing the trunk", export), ray)
        self._cache = ImageCache(self._trunk)
        # An example image stands in as a study, under a name that no real one can have.
        stand_ins = {f"\0{image.file.name}": image for image in archive.examples}
        self._examples = {n: Study(n, (image,), patient_id=n) for n, image in stand_ins.items()}
        studies += self._examples.values()
        unusable: list[Problem] = []
        features = extract_features(
            studies, digests, self._trunk, self._cache, plan, progress, unusable
        )
        report(unusable)
        self.training_set = TrainingSet(
            features,
            lambda n: self._cache.patches(features.digests[n]),
            self.labelling,
            plan,
            progress,
        )
        report(self.training_set.notes)

    def close(self) -> None:
        self._cache.close()

    def model(self, plan: Plan) -> Model:
        contents, labelling = self.heads(plan)[0], self.labelling
        if plan.writer.kind == "multimodal" and labelling and contents.state.writing:
            examples = writer_examples(self.training_set, labelling, contents.state.writing, plan)
            folder = tune_writer(list(examples.values()), self.training_set, plan, self._progress)
            contents = contents._replace(writer=folder)
        return Model(contents)

    def heads(self, plan: Plan) -> tuple[ModelContents, TunedEncoders]:
        """A model without its writer, and the vectors that its sections were fitted to."""
        training_set, features = self.training_set, self.training_set.features
        tuned = TunedEncoders([], [], features.vectors, np.ones(len(features.studies), bool))
        writing, figures = None, dict[str, SectionFigures]()
        if labelling := self.labelling:
            if plan.tuning:
                tuned = tune_encoders(
                    training_set, labelling.taxonomy, plan.tuning, plan, self._progress
                )
            writing, figures = fit_sections(
                training_set,
                tuned.vectors,
                tuned.unseen,
                labelling,
                self._template,
                plan,
                self._progress,
            )
        cases = {
            key: CaseSource(study.id, study.patient_id, tuple(features.digests[n] for n in rows))
            for key, study, rows in zip(
                training_set.keys, features.studies, training_set.rows, strict=True
            )
            if study.id not in self._examples
        }
        routers = {
            "organ": training_set.organs.accuracy,
            "modality": training_set.modalities.accuracy,
        }
        state = ModelState(
            plan=plan,
            card=Card(
                studies=len(cases),
                patients=len({source.patient_id for source in cases.values()}),
                images=len(features.vectors),
                by_llm=bool(labelling and labelling.by_llm),
                routers={name: share for name, share in routers.items() if share is not None},
                sections=figures,
                unnamed={name: _unnamed(labelling, name, plan) for name in figures if labelling},
                notes=tuple(map(str, training_set.notes)),
            ),
            cases=cases,
            most_images=max(len(study.images) for study in features.studies),
            projection=features.projection,
            tuned=tuple(tuned.projections),
            familiarity=features.familiarity,
            organ_router=training_set.organs.router,
            modality_router=training_set.modalities.router,
            writing=writing,
            body_parts=features.body_parts,
        )
        return ModelContents(state, self._trunk, tuple(tuned.trunks), self._thumbnails, None), tuned

    @cached_property
    def _thumbnails(self) -> dict[str, bytes]:
        training_set = self.training_set
        shown = {
            thumbnail_name(case.key, number): int(case.images[0])
            for number, name in enumerate(training_set.coverage)
            for case in training_set.cases.get(name, ())
        }

        def small(row: int) -> bytes:
            digest = training_set.features.digests[row]
            if (picture := self._cache.thumbnail(digest)) is None:
                picture = thumbnail(decode(training_set.images[row].file)[0])
                self._cache.put_thumbnail(digest, picture)
            return picture

        pictures = self._progress(in_order(small, shown.values()), "Making thumbnails", len(shown))
        return {name: picture for picture, name in zip(pictures, shown, strict=True)}


def _unnamed(labelling: Labelling, section: str, plan: Plan) -> tuple[str, ...]:
    """Clauses that no label covers and that several patients share, the commonest first."""
    ranked = labelling.not_understood(section).most_common()
    shared = [text for text, patients in ranked if patients >= plan.min_shared]
    return tuple(text for text in shared if not BLANK.search(text))[:_UNNAMED_SHOWN]
