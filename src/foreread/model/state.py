"""Everything that a model has learned, apart from its trunk."""

import numpy as np

from foreread.language.layout.sections import Layout
from foreread.language.taxonomy.findings import Taxonomy
from foreread.model.card import Card
from foreread.model.cases import CaseSource
from foreread.model.plan import Plan
from foreread.model.section import SectionModel
from foreread.runtime.stored import Stored
from foreread.study import Flags, Floats, Indices, Patches
from foreread.vision.familiarity import Familiarity
from foreread.vision.heads.router import ImageRouter
from foreread.vision.trunk.projection import Projection


class Coverage(Stored):
    """Which of a study's images a section is written from."""

    organs: tuple[int, ...] | None = None  # the organ router's classes, or None for all images
    # Where the router cannot tell that this section's organ was imaged, the fewest images that
    # archive studies with the section had, or None if even a full study may lack it.
    fewest_images: int | None = 0

    def includes(self, organs: Indices) -> Flags:
        return np.ones(len(organs), bool) if self.organs is None else np.isin(organs, self.organs)


class ReportModel(Stored):
    """The part of a model that is learned from reports: all that it needs to write one.

    `all_clear` is the usual impression for a normal study. `commonest_report` is the
    baseline that `evaluate` scores beside the model.
    """

    layout: Layout
    taxonomy: Taxonomy
    coverage: dict[str, Coverage]
    sections: dict[str, SectionModel]
    all_clear: str
    commonest_report: str


class ModelState(Stored):
    """Everything that a model has learned, apart from its trunk: model.json and its arrays.

    `cases` turns each opaque key back into its study and patient. `most_images` is the most that a
    training study had. `writing` is None for a model that was trained without reports.
    """

    plan: Plan
    card: Card
    cases: dict[str, CaseSource]
    most_images: int
    projection: Projection
    tuned: tuple[Projection, ...]  # for each tuned encoder
    familiarity: Familiarity
    organ_router: ImageRouter | None
    modality_router: ImageRouter | None
    writing: ReportModel | None
    body_parts: tuple[str, ...] = ()  # that the archive's DICOM headers name

    def modality_of(self, vector: Floats, patches: Patches) -> int:
        router = self.modality_router
        return int(router.probabilities(vector, patches).argmax()) if router else 0
