"""Everything that a model has learned, apart from its trunk."""

import numpy as np

from foreread.language.sections import Layout
from foreread.language.taxonomy import Taxonomy
from foreread.model.card import Card
from foreread.model.cases import Source
from foreread.model.plan import Plan
from foreread.model.section import SectionModel
from foreread.stored import Stored
from foreread.study import Flags, Floats, Indices, Patches
from foreread.vision.familiarity import Familiarity
from foreread.vision.projection import Projection
from foreread.vision.router import Router


class Coverage(Stored):
    """Which of a study's images a section is written from."""

    organs: tuple[int, ...] | None = None  # the organ router's classes, or None for all images
    # Where the router cannot tell that this section's organ was imaged, the fewest images that
    # archive studies with the section had, or None if even a full study may lack it.
    fewest_images: int | None = 0

    def includes(self, organs: Indices) -> Flags:
        return np.ones(len(organs), bool) if self.organs is None else np.isin(organs, self.organs)


class Writing(Stored):
    """The part of a model that reports taught."""

    layout: Layout
    taxonomy: Taxonomy
    coverage: dict[str, Coverage]
    sections: dict[str, SectionModel]
    all_clear: str
    commonest_report: str


class State(Stored):
    """`cases` turns each opaque key back into its study and patient."""

    plan: Plan
    card: Card
    cases: dict[str, Source]
    most_images: int
    projection: Projection
    tuned: tuple[Projection, ...]  # for each tuned encoder
    familiarity: Familiarity
    organ_router: Router | None
    modality_router: Router | None
    writing: Writing | None

    def modality_of(self, vector: Floats, patches: Patches) -> int:
        router = self.modality_router
        return int(router.probabilities(vector, patches).argmax()) if router else 0
