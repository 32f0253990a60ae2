"""A trained model."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice, tee
from os import PathLike
from pathlib import Path

from foreread import limits
from foreread.archive.grouping import find_studies
from foreread.draft import Draft
from foreread.errors import ModelError
from foreread.model import folder
from foreread.model.drafting import Drafter
from foreread.model.sighting import Sighting, sight
from foreread.model.state import State
from foreread.parallel import one_thread
from foreread.study import Study
from foreread.vision.cache import DescriptorCache
from foreread.vision.encoding import encode
from foreread.vision.trunk import Trunk


class Model:
    """Made by `foreread.train` or `foreread.load`."""

    def __init__(self, state: State, trunk: Trunk, thumbnails: Mapping[str, bytes]) -> None:
        self.state, self.trunk, self._thumbnails = state, trunk, thumbnails

    @classmethod
    def load(cls, path: Path) -> "Model":
        return cls(*folder.read(path))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model folder, whole or not at all, readable by its owner alone."""
        folder.write(Path(path), self.state, self.trunk, self._thumbnails)

    def draft(self, study: str | PathLike[str]) -> Draft:
        """Draft the study in a folder, a zip or one file."""
        first, *others = find_studies(Path(study), self.state.most_images)
        if others:
            reason = f"{study} holds {len(others) + 1} studies. Use draft_all, which drafts each."
            return Draft(Path(study).name, "refused", (reason,))
        return next(self.draft_studies([first]))

    def draft_all(self, paths: Iterable[str | PathLike[str]]) -> Iterator[Draft]:
        """A draft for each study in `paths`, in order. A PACS export may hold many."""
        most = self.state.most_images
        return self.draft_studies(
            study for path in paths for study in find_studies(Path(path), most)
        )

    def draft_studies(self, studies: Iterable[Study]) -> Iterator[Draft]:
        drafter = self.drafter
        return (drafter.draft(study, seen) for study, seen in self.sight(studies))

    def sight(
        self, studies: Iterable[Study], cache: DescriptorCache | None = None
    ) -> Iterator[tuple[Study, Sighting]]:
        """The cores run ahead into the next study's images while this one is being written."""
        ahead, behind = tee(map(_within_limits, studies))
        encoded = encode((image for study in ahead for image in study.images), self.trunk, cache)
        for study in behind:
            with one_thread():
                seen = sight(islice(encoded, len(study.images)), self.state)
            yield study, seen

    def thumbnail(self, case: str, section: str) -> bytes:
        """A small JPEG of an archive case's section, with burned-in text masked."""
        names = [s.name for s in self.state.writing.layout.sections] if self.state.writing else []
        key = f"{case}-{names.index(section)}" if section in names else ""
        if key not in self._thumbnails:
            raise ModelError(f"The model has no case '{case}' with the section '{section}'.")
        return self._thumbnails[key]

    @cached_property
    def drafter(self) -> Drafter:
        if self.state.writing is None:
            raise ModelError(
                "This model was trained without reports: it routes images, and cannot draft."
            )
        return Drafter(self.state, self.state.writing)


def _within_limits(study: Study) -> Study:
    if len(study.images) <= limits.IMAGES_A_STUDY:
        return study
    reason = f"The study has {len(study.images):,} images; the limit is {limits.IMAGES_A_STUDY:,}."
    return replace(study, images=(), problems=(reason,))
