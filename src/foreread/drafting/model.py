"""A trained model."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice, tee
from os import PathLike
from pathlib import Path
from typing import Literal

from foreread import limits
from foreread.archive.grouping import find_studies
from foreread.draft import Draft
from foreread.drafting.admission import Admission
from foreread.drafting.corrections import Corrections
from foreread.drafting.drafter import Drafter
from foreread.drafting.heatmap import heat_map
from foreread.drafting.notes.reader import check_notes
from foreread.drafting.observe import Observation, observe
from foreread.errors import ModelError, SettingsError, needs_extra
from foreread.language.rules.lexicon import lexicon
from foreread.llm.client import Llm
from foreread.model import folder
from foreread.model.cases import thumbnail_name
from foreread.model.folder import ModelContents
from foreread.model.state import ReportModel
from foreread.runtime.arguments import Paths, each_path
from foreread.runtime.parallel import one_thread
from foreread.runtime.progress import Progress, silent
from foreread.study import File, Floats, Study
from foreread.vision.trunk.cache import ImageCache
from foreread.vision.trunk.encoding import encode
from foreread.vision.trunk.session import Trunk
from foreread.writing.lm.prompt import Writer

WriterName = Literal["composer", "multimodal", "server"]


class Model:
    """A trained model, which drafts studies. `foreread.train` and `foreread.load` make one."""

    def __init__(
        self,
        contents: ModelContents,
        writer: WriterName | None = None,
        llm: Llm | None = None,
        sensitivity: float | None = None,
    ) -> None:
        self.contents, self.state, self.trunk = contents, contents.state, contents.trunk
        self._writer = writer or ("multimodal" if contents.writer else "composer")
        self._llm, self._sensitivity = llm, sensitivity
        if sensitivity is not None and not 0 < sensitivity <= 1:
            raise SettingsError("The sensitivity is a share, such as 0.95.")
        if self._writer == "multimodal" and not contents.writer:
            raise ModelError("The model has no multimodal writer. Train with --writer multimodal.")
        if self._writer == "server" and not llm:
            raise SettingsError("The server writer needs a server. Name one with --llm URL.")

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model folder, whole or not at all, readable by its owner alone.

        It replaces an earlier model, but an edited file of one only with `overwrite`.
        """
        folder.write(Path(path), self.contents, overwrite)

    def draft(self, study: str | PathLike[str], *, notes: str = "") -> Draft:
        """Draft the study in a folder, a zip or one file. `notes` overrule its images."""
        check_notes(notes)
        first, *others = self.find_studies([study])
        if others:
            reason = f"{study} holds {len(others) + 1} studies. Use draft_all, which drafts each."
            return Draft(Path(study).name, "refused", (reason,))
        return next(self.draft_studies([first], notes))[1]

    def draft_all(self, paths: Paths) -> Iterator[Draft]:
        """A draft for each study in `paths`, in order. A PACS export may hold many."""
        return (draft for _, draft in self.draft_studies(self.find_studies(paths)))

    def find_studies(self, paths: Paths) -> Iterator[Study]:
        most = self.state.most_images
        return (study for path in each_path(paths) for study in find_studies(path, most))

    def draft_studies(
        self, studies: Iterable[Study], notes: str = ""
    ) -> Iterator[tuple[Study, Draft]]:
        """`notes` are about one patient, so with them there must be only one study."""
        drafter, corrections = self.drafter, Corrections(notes=notes)
        if notes.strip():
            check_notes(notes)
            if len(studies := list(islice(studies, 2))) > 1:
                raise SettingsError("Notes are about one study, and there are several to draft.")
        return (
            (study, drafter.draft(study, observation, corrections))
            for study, observation in self.observe(studies)
        )

    def observe(
        self,
        studies: Iterable[Study],
        cache: ImageCache | None = None,
        moved: Mapping[str, str] | None = None,
        progress: Progress = silent,
    ) -> Iterator[tuple[Study, Observation]]:
        """What each study's images show. The next study's are encoded while this one is written.

        `moved` gives the organ of each image that a clinician has placed, by the image's name.
        """
        ahead, behind = tee(map(_within_limits, studies))
        encoded = encode((image for study in ahead for image in study.images), self.trunk, cache)
        for study in behind:
            images = progress(islice(encoded, len(study.images)), "Looking", len(study.images))
            with one_thread():
                observation = observe(
                    images, self.state, self._admission, self.contents.tuned, moved or {}
                )
            yield study, observation

    def thumbnail(self, case: str, section: str) -> bytes:
        """A small JPEG of an archive case's section, with burned-in text masked."""
        self._row(case, section)
        return self.contents.thumbnails[
            thumbnail_name(case, list(self.writing.coverage).index(section))
        ]

    def case_text(self, case: str, section: str) -> str:
        """An archive case's section, with identifiers, measurements and rare wording blanked."""
        row = self._row(case, section)
        return self.writing.sections[section].texts[row]

    def heat_map(self, file: File, section: str, label: str | None, frame: int = 0) -> Floats:
        """From 0 to 1 over the image: what speaks for a label or, with none, for anything."""
        model = self.writing.sections.get(section)
        if model is None or not model.classifier.attention or label not in (None, *model.labels):
            raise ModelError("The model has no heat map for that finding.")
        column = model.columns.of(label)
        return heat_map(file, frame, self.trunk, self.state, model.classifier.attention, column)

    @property
    def writing(self) -> ReportModel:
        if self.state.writing is None:
            raise ModelError(
                "This model was trained without reports: it routes images, and cannot draft."
            )
        return self.state.writing

    @property
    def organs(self) -> tuple[str, ...]:
        return self.state.organ_router.names if self.state.organ_router else ()

    @cached_property
    def drafter(self) -> Drafter:
        return Drafter(self.state, self.writing, self.writer, self._sensitivity)

    @cached_property
    def writer(self) -> Writer | None:
        shown = self.state.plan.writer.prompt
        if self._writer == "server" and self._llm:
            from foreread.writing.lm.server import ServerWriter

            return ServerWriter(self._llm, shown, lexicon(self.writing.taxonomy.language).name)
        if self._writer == "multimodal" and self.contents.writer:
            with needs_extra("llm"):
                from foreread.writing.lm.multimodal import MultimodalWriter

            return MultimodalWriter(self.contents.writer, shown)
        return None

    @cached_property
    def _admission(self) -> Admission:
        return Admission(self.state, self.trunk)

    def _row(self, case: str, section: str) -> int:
        model = self.state.writing.sections.get(section) if self.state.writing else None
        if model is None or case not in model.rows:
            raise ModelError(f"The model has no case '{case}' with the section '{section}'.")
        return model.rows[case]


def open_trunk(graph: bytes, ray: str | None) -> Trunk:
    if ray is None:
        return Trunk(graph)
    from foreread.vision.trunk.cluster import ClusterTrunk

    return ClusterTrunk(graph, ray)


def _within_limits(study: Study) -> Study:
    if len(study.images) <= limits.IMAGES_A_STUDY:
        return study
    reason = f"The study has {len(study.images):,} images; the limit is {limits.IMAGES_A_STUDY:,}."
    return replace(study, images=(), problems=(reason,))
